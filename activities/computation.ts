import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { CallError, type ReplyOf } from '../schemas/calls.js';
import type { Perform } from './call.js';

/** Tests load this file from the sources, but a thread needs compiled code. */
const THREAD = new URL(
  import.meta.url.endsWith('.ts') ? '../dist/activities/computation-thread.js' : 'computation-thread.js',
  import.meta.url,
);

/** Pure work that takes seconds gets a thread of its own, or it would hold back every other call's heartbeat. */
export function onOwnThread<N extends 'transform' | 'matchRegex' | 'compute'>(failureCode: string): Perform<N> {
  return async (workerData, { signal }) => {
    const thread = new Worker(THREAD, { workerData, execArgv: [] });
    try {
      const [reply] = (await once(thread, 'message', { signal })) as [ReplyOf<N>];
      return reply;
    } catch (cause) {
      throw new CallError({ code: failureCode, message: (cause as Error).message }, { cause });
    } finally {
      await thread.terminate();
    }
  };
}
