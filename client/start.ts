import { randomBytes } from 'node:crypto';
import type { StartBody } from '../schemas/api.js';
import type { FileInput, FileRef } from '../schemas/files.js';
import type { Caller, Content, RunStart } from '../schemas/run.js';
import type { RunDocuments } from '../store/run-documents.js';
import type { RunFacts, RunOrigin, RunRecord } from '../store/run-record.js';
import { fileDigests, receiveFiles } from './files/receive.js';
import type { StartOptions } from './run-operations.js';
import { checkInput, checkPrices, checkSize, contentOf } from './start-checks.js';
import { type Bundle, requestedBundle, withCalledWorkflows } from './definitions.js';
import { checkStatus } from './entries.js';
import { accept, type KeyedRequest, startOnce } from './idempotency.js';
import { composeStart } from './run-start.js';
import type { Services } from './services.js';

export interface RunOrder {
  bundle: Bundle;
  input: Content;
  /** Uploads are stored only once every other check has passed. */
  files?: FileInput[];
  origin: RunOrigin;
  /** Starting the same id again gives the run that has it. */
  runId?: string;
  request?: KeyedRequest;
  /** Lets drafts run. */
  debug?: boolean;
  variables?: Record<string, string>;
  overrides?: Pick<RunStart, 'modelOverride' | 'maxToolRoundsOverride'>;
  fork?: { lineage: NonNullable<RunFacts['fork']>; from: RunDocuments['fork']; files?: FileRef[] };
}

export function startFromBody(
  services: Services,
  caller: Caller,
  body: StartBody,
  { idempotencyKey: key, uploads = [] }: StartOptions = {},
): Promise<RunRecord> {
  const files = [...(body.files ?? []), ...uploads];
  return startOnce(services, caller, { key, body: { ...body, files: fileDigests(files) } }, async (request) => {
    const bundle = await requestedBundle(services, caller, body);
    const { input, variables } = body;
    return startRun(services, caller, {
      bundle,
      input: contentOf(input),
      files,
      variables,
      origin: { kind: 'api' },
      request,
    });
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
  if (!fork) for (const each of bundle) checkStatus(each, order.debug);
  checkPrices(services.config, plan, bundle, overrides?.modelOverride);

  const files = fork?.files ?? (await receiveFiles(services, { scope: caller.scope, runId }, order.files));
  const startedAtMs = Date.now();
  const start = {
    ...(await composeStart(services, { runId, caller, plan, input, variables, startedAtMs })),
    ...overrides,
    ...(files.length > 0 && { files }),
  };
  const documents = { start, bundle, fork: fork?.from };
  const run = await services.store.runs.create({ documents, origin, fork: fork?.lineage, startedAtMs, request });
  return accept(services, run, request);
}
