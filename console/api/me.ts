import { useQuery } from '@tanstack/react-query';
import { needsLogin, request, type RequestOptions } from './request.js';

interface Me {
  scope: string;
  subject: string;
  auth: boolean;
}

export const whoAmI = (options?: RequestOptions) => request<Me>('GET', '/api/me', options);

/** Signed out is a value. An error would be cleared by every new read, and the login form with it. */
const meOrNobody = () =>
  whoAmI().catch((error: unknown) => {
    if (needsLogin(error)) return null;
    throw error;
  });

export const useMe = () => useQuery({ queryKey: ['me'], queryFn: meOrNobody, staleTime: Infinity });
