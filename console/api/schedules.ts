import type { PreviewBody, ScheduleDetail, SchedulePage, SchedulePreview } from '../../schemas/schedules.js';
import { path, request } from './request.js';

export const schedules = {
  list: (cursor?: string) => request<SchedulePage>('GET', '/api/schedules', { query: { cursor } }),
  get: (id: string) => request<ScheduleDetail>('GET', path`/api/schedules/${id}`),
  preview: (body: PreviewBody) => request<SchedulePreview>('POST', '/api/schedules/preview', { body }),
  setEnabled: (id: string, enabled: boolean) =>
    request('POST', path`/api/schedules/${id}:${enabled ? 'enable' : 'disable'}`, { body: {} }),
  runNow: (id: string) => request('POST', path`/api/schedules/${id}:run-now`),
};
