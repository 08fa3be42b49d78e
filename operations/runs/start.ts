import { randomBytes } from 'node:crypto';
import type { Confirmation, ExecutionMode } from '../../schemas/admission.js';
import { isAllTyped } from '../../language/typed/refs.js';
import type { StartBody } from '../../schemas/api.js';
import type { FileInput, FileRef } from '../../schemas/files.js';
import { Refusal } from '../../schemas/refusal.js';
import type { Caller, RunIdentity, RunStart } from '../../schemas/run.js';
import type { Content } from '../../schemas/values.js';
import type { ToolPolicy } from '../../schemas/typed.js';
import type { RunDocuments } from '../../store/run-documents.js';
import type { RunFacts, RunOrigin, RunRecord } from '../../store/run-record.js';
import { keepBearer } from '../admission/bearer.js';
import { admitSent, checkAdmission } from '../admission/start.js';
import { permittedSites, type UnattendedOrder } from '../admission/unattended.js';
import { requireSound } from '../catalog/check.js';
import { fileDigests, receiveFiles, storedFile } from '../files/receive.js';
import type { StartOptions } from '../../schemas/operations/runs.js';
import { requirePermission } from '../permissions.js';
import { checkInput, checkPrices, checkSize, contentOf } from './start-checks.js';
import { type Bundle, requestedBundle, withCalledWorkflows } from '../catalog/definitions.js';
import { checkActive, checkStatus } from '../catalog/entries.js';
import { accept, type KeyedRequest, startOnce } from './idempotency.js';
import { composeStart } from './compose-start.js';
import { completedInput } from './typed-input.js';
import type { Platform } from '../platform.js';

export interface RunOrder {
  bundle: Bundle;
  input: Content;
  /** Uploads are stored only once every other check has passed. */
  files?: FileInput[];
  origin: RunOrigin;
  /** By default interactive. */
  mode?: ExecutionMode;
  /** For the authored requests of workflows that are not in the catalog. */
  confirmations?: Confirmation[];
  unattended?: UnattendedOrder;
  nyxid?: RunIdentity['nyxid'];
  /** Starting the same id again gives the run that has it. */
  runId?: string;
  request?: KeyedRequest;
  /** Lets drafts run, skips the cache, and has the ended run's view list what its steps gave. */
  debug?: boolean;
  /** `false` runs a pure workflow even if its result is cached. */
  cache?: boolean;
  strictSchema?: boolean;
  /** The caller's, which the workflow's own can only tighten. */
  toolPolicy?: ToolPolicy;
  variables?: Record<string, string>;
  /** What a trigger hands on, by names in lower case. */
  headers?: RunStart['headers'];
  evaluation?: RunStart['evaluation'];
  overrides?: Pick<RunStart, 'modelOverride' | 'maxToolRoundsOverride' | 'memory'>;
  fork?: { lineage: NonNullable<RunFacts['fork']>; from: RunDocuments['fork']; files?: FileRef[] };
}

export function startFromBody(
  platform: Platform,
  caller: Caller,
  body: StartBody,
  { idempotencyKey: key, uploads = [] }: StartOptions = {},
): Promise<RunRecord> {
  const files = [...(body.files ?? []), ...uploads];
  const { evaluation } = body;
  if (evaluation && body.workflow !== undefined)
    throw new Refusal('invalid', 'INVALID_REQUEST', 'An evaluation takes its workflow as YAML, and not by name.');
  // `priced` only adds a check, so a cost limit can be set or lifted without paying for the run again.
  const asked = { ...body, files: fileDigests(files), evaluation: evaluation && { ...evaluation, priced: undefined } };
  return startOnce(platform, caller, { key, body: asked }, async (request) => {
    const bundle = await requestedBundle(platform, caller, body);
    const { input, variables, debug, cache, strictSchema } = body;
    return startRun(platform, caller, {
      bundle,
      input: contentOf(input),
      files,
      variables,
      debug,
      cache,
      strictSchema,
      evaluation,
      origin: { kind: 'api' },
      mode: body.executionMode,
      confirmations: body.explicitRequestConfirmations,
      request,
    });
  });
}

/** Starts a root run of a definition that is already loaded. */
export async function startRun(platform: Platform, caller: Caller, order: RunOrder): Promise<RunRecord> {
  const {
    origin,
    request,
    variables,
    headers,
    overrides,
    fork,
    runId = `wf_${randomBytes(16).toString('hex')}`,
  } = order;
  const { mode = 'interactive', confirmations, unattended } = order;
  if (confirmations?.length) requirePermission(caller, 'publish');
  const admitted = await admitSent(platform.config, caller, order.bundle, { runId, mode, confirmations });
  const [plan] = admitted;
  const takesNothing = order.input.text === '' && isAllTyped(plan) && plan.inputSchema?.type !== 'string';
  const given = takesNothing ? contentOf({}) : order.input;
  checkSize(platform.config, 'The input', [given.text]);
  checkSize(platform.config, 'The text of the variables', Object.values(variables ?? {}));
  if (!fork) await checkInput(plan, given, order.files);
  const bundle = await withCalledWorkflows(platform, caller, admitted);
  if (!fork) for (const each of bundle) checkStatus(each, order.debug);
  await checkActive(platform, bundle);
  checkAdmission(platform.config, bundle, { scope: caller.scope, mode });
  const unattendedSites = unattended && permittedSites(caller, unattended, plan);
  const checked = await requireSound(platform, caller, bundle, order.strictSchema);
  checkPrices(platform.config, plan, bundle, overrides?.modelOverride);

  const attached = fork ? [] : await receiveFiles(platform, { scope: caller.scope, runId }, order.files);
  const atHand = fork?.files ?? attached;
  const find = async (fileId: string) =>
    atHand.find((file) => file.fileId === fileId) ?? storedFile(platform, caller.scope, { fileId });
  const { input, files } = plan.v2
    ? await completedInput(plan, given, attached, find)
    : { input: given, files: atHand };
  await platform.store.files.hold(files, runId);
  const authority = { mode, nyxid: order.nyxid, bearerRef: await keepBearer(platform, caller, runId) };
  const startedAtMs = Date.now();
  const skipsCache = order.debug || order.cache === false || fork ? (true as const) : undefined;
  const typed = { plans: checked, toolPolicy: order.toolPolicy, skipsCache };
  const start = {
    ...(await composeStart(platform, {
      runId,
      caller,
      authority,
      plan: checked[0],
      input,
      variables,
      headers,
      evaluation: fork ? await evaluationOf(platform, fork.lineage.sourceRunId) : order.evaluation,
      startedAtMs,
      ...typed,
    })),
    ...(order.debug && { debug: true as const }),
    ...overrides,
    unattendedSites,
    ...(files.length > 0 && { files }),
  };
  const isAllInStart = checked.length === 1 && !('yaml' in checked[0]);
  const documents = { start, bundle: isAllInStart ? undefined : checked, fork: fork?.from };
  const run = await platform.store.runs.create({ documents, origin, fork: fork?.lineage, startedAtMs, request });
  return accept(platform, run, request);
}

/** A fork keeps the mocks of its source, or it would make the writes that those stood in for. */
async function evaluationOf({ store: { runs } }: Platform, runId: string): Promise<RunStart['evaluation']> {
  const { evaluation, ancestors = [] } = (await runs.find(runId))?.identity ?? {};
  return evaluation && (await runs.startOf(ancestors[0] ?? runId)).evaluation;
}
