import { randomBytes } from 'node:crypto';
import type { StartBody } from '../schemas/api.js';
import type { Caller, Content, RunStart } from '../schemas/run.js';
import type { RunDocuments } from '../store/run-documents.js';
import type { RunFacts, RunOrigin, RunRecord } from '../store/run-record.js';
import { checkInput, checkPrices, checkSize, contentOf } from './start-checks.js';
import { type Bundle, requestedBundle, withCalledWorkflows } from './definitions.js';
import { accept, type KeyedRequest, startOnce } from './idempotency.js';
import { composeStart } from './run-start.js';
import type { Services } from './services.js';

export interface RunOrder {
  bundle: Bundle;
  input: Content;
  origin: RunOrigin;
  /** Starting the same id again gives the run that has it. */
  runId?: string;
  request?: KeyedRequest;
  variables?: Record<string, string>;
  overrides?: Pick<RunStart, 'modelOverride' | 'maxToolRoundsOverride'>;
  fork?: { lineage: NonNullable<RunFacts['fork']>; from: RunDocuments['fork'] };
}

export function startFromBody(services: Services, caller: Caller, body: StartBody, key?: string): Promise<RunRecord> {
  return startOnce(services, caller, { key, body }, async (request) => {
    const bundle = await requestedBundle(services, caller, body);
    const { input, variables } = body;
    return startRun(services, caller, { bundle, input: contentOf(input), variables, origin: { kind: 'api' }, request });
  });
}

/** Starts a root run of a definition that is already loaded. */
export async function startRun(services: Services, caller: Caller, order: RunOrder): Promise<RunRecord> {
  const { input, origin, request, variables, overrides, fork, runId = `wf_${randomBytes(16).toString('hex')}` } = order;
  const [plan] = order.bundle;
  checkSize(services.config, 'The input', [input.text]);
  checkSize(services.config, 'The text of the variables', Object.values(variables ?? {}));
  if (!fork) await checkInput(plan, input);
  const bundle = await withCalledWorkflows(services, caller, order.bundle);
  checkPrices(services.config, plan, bundle, overrides?.modelOverride);

  const startedAtMs = Date.now();
  const start = {
    ...(await composeStart(services, { runId, caller, plan, input, variables, startedAtMs })),
    ...overrides,
  };
  const documents = { start, bundle, fork: fork?.from };
  const run = await services.store.runs.create({ documents, origin, fork: fork?.lineage, startedAtMs, request });
  return accept(services, run, request);
}
