import { type RemoteOptions, type RemoteRequest, send, unreachable } from '../remote-request.js';
import type { ScheduleOperations } from './operations.js';

/** The schedule operations of a gateway, over its REST API. */
export function remoteSchedules(remote: RemoteOptions): ScheduleOperations {
  async function call<Reply>(path: string[], request: Omit<RemoteRequest, 'path'> = {}): Promise<Reply> {
    const reply = await send(remote, { ...request, path: ['api', 'schedules', ...path] }, 'application/json');
    return (await reply.json().catch((error: unknown) => {
      throw unreachable(remote, error);
    })) as Reply;
  }
  return {
    create: (body) => call([], { method: 'POST', body }),
    put: (id, body) => call([id], { method: 'PUT', body }),
    get: (id) => call([id]),
    list: (query) => call([], { query }),
    enable: (id, reason) => call([id], { method: 'POST', verb: 'enable', body: { reason } }),
    disable: (id, reason) => call([id], { method: 'POST', verb: 'disable', body: { reason } }),
    delete: (id) => call([id], { method: 'DELETE' }),
    runNow: (id) => call([id], { method: 'POST', verb: 'run-now' }),
    preview: (body) => call(['preview'], { method: 'POST', body }),
  };
}
