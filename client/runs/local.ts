import type { Caller } from '../../schemas/run.js';
import { resumeRun, signalRun } from './answers.js';
import { forkRun } from './fork.js';
import { startOnce } from './idempotency.js';
import { retryCompensation } from './retry-compensation.js';
import { followEvents } from './events.js';
import { listRuns } from './list.js';
import { requireLiveRun, requireRun } from './lookup.js';
import type { RunOperations } from './operations.js';
import { listAttempts } from './steps.js';
import { viewRun } from './view.js';
import type { Services } from '../services.js';
import { startFromBody } from './start.js';
import { stopRun } from './stop.js';

export function runOperations(services: Services, caller: Caller): RunOperations {
  const known = (runId: string) => requireRun(services, caller, runId);
  const live = (runId: string) => requireLiveRun(services, caller, runId);
  return {
    async start(body, options) {
      const run = await startFromBody(services, caller, body, options);
      return viewRun(services, caller, run.runId, options);
    },
    async fork(runId, body = {}, options) {
      const source = await known(runId);
      const asked = { key: options?.idempotencyKey, body: [runId, body] };
      const run = await startOnce(services, caller, asked, (request) =>
        forkRun(services, caller, source, body, { request }),
      );
      return viewRun(services, caller, run.runId, options);
    },
    get: (runId, options) => viewRun(services, caller, runId, options),
    list: (query) => listRuns(services, caller, query),
    steps: async (runId, stepId) => listAttempts(services.store, await known(runId), stepId),
    events: async (runId, options) => followEvents(services.store, (await known(runId)).runId, options),
    resume: async (runId, body) => resumeRun(services, caller, await live(runId), body),
    signal: async (runId, body) => signalRun(services, await live(runId), body),
    stop: async (runId, body) => stopRun(services, await live(runId), body),
    retryCompensation: async (runId) => retryCompensation(services, await known(runId)),
  };
}
