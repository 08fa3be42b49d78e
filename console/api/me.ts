import { useQuery } from '@tanstack/react-query';
import { request, type RequestOptions } from './request.js';

interface Me {
  scope: string;
  subject: string;
  auth: boolean;
}

export const whoAmI = (options?: RequestOptions) => request<Me>('GET', '/api/me', options);

export const useMe = () => useQuery({ queryKey: ['me'], queryFn: () => whoAmI(), staleTime: Infinity });
