import { Context } from '@temporalio/activity';
import { contentErrors } from '../operations/runs/start-checks.js';
import { callService } from '../operations/admission/call.js';
import { askWithServices } from '../operations/admission/connected-services.js';
import { adopt } from '../operations/runs/adoption.js';
import { childRollback, prepareChild } from '../operations/runs/children.js';
import { closeRun, closeWhole } from '../operations/runs/closing.js';
import { cachedResult } from '../operations/runs/result-cache.js';
import { onTemporalFire } from '../operations/schedules/fire.js';
import { scheduleFromRun } from '../operations/schedules/from-run.js';
import type { Platform } from '../operations/platform.js';
import { deliverNotice } from '../integrations/delivery.js';
import { readFile } from '../integrations/files/read.js';
import { embed } from '../integrations/models/embed.js';
import { remember } from '../integrations/models/memory.js';
import { ownerOf } from '../integrations/threads.js';
import { runFunction } from '../integrations/tools/run-function.js';
import { findFiles } from '../operations/files/stored.js';
import { isProxyTool } from '../language/admission/call-sites.js';
import {
  type CallName,
  type CallOrigin,
  type FinishReply,
  type FinishRequest,
  type RecordRequest,
} from '../schemas/calls.js';
import type { NewEvent } from '../schemas/events.js';
import type { FileRef } from '../schemas/files.js';
import { unpack } from '../schemas/packed.js';
import type { FireRequest } from '../schemas/schedules.js';
import { callActivity, guarded, ownOutcome, type Perform, recordWhileOpen } from './call.js';
import { onOwnThread } from './computation.js';
import { compile } from './generated.js';
import { CancelListener, heartbeating } from './heartbeat.js';
import { requestLease } from './lease.js';
import { patientStore } from './patient-store.js';
import { quickCalls } from './quick-calls.js';
import { Takeover } from './takeover.js';

export function createActivities(bare: Platform): object {
  const platform = { ...bare, store: patientStore(bare.store) };
  const { config, store, toolbox } = platform;
  const listener = new CancelListener(bare.store);
  const outside = <N extends CallName>(perform: Perform<N>) =>
    callActivity(bare, listener, guarded(platform, 'outside', perform));
  const inside = <N extends CallName>(perform: Perform<N>) =>
    callActivity(bare, listener, guarded(platform, 'inside', perform));
  const { quickly, connector } = quickCalls(
    config,
    guarded<'connector'>(platform, 'outside', toolbox.connector),
    (runId) => recordWhileOpen(bare.store, runId),
  );
  const askModel = guarded<'model'>(platform, 'outside', (request, context) =>
    askWithServices(platform, request, context),
  );

  const calls = {
    model: callActivity(bare, listener, new Takeover(bare.store, listener, askModel).call),
    eventModules: outside<'eventModules'>(toolbox.eventModules),
    listTools: outside<'listTools'>(toolbox.listTools),
    tool: outside<'tool'>((request, context) =>
      request.endpoint || isProxyTool(request.tool)
        ? callService(platform, request, context)
        : toolbox.tool(request, context),
    ),
    connector: callActivity(bare, listener, connector),
    pluginStep: outside<'pluginStep'>(toolbox.pluginStep),
    notify: outside<'notify'>(async ({ target, notice }, context) => {
      await deliverNotice(config, target, notice, { ...context, stepId: context.step.stepId });
      return null;
    }),
    code: outside<'code'>((request, { signal, run }) =>
      runFunction(request, config.limits.max_value_bytes, signal, ownerOf(run)),
    ),
    findFiles: inside<'findFiles'>(({ fileIds }, { run }) => findFiles(platform, run, fileIds)),
    read: outside<'read'>(async (request, { run, signal }) => {
      const [file] = (await findFiles(platform, run, [request.fileId])) as [FileRef];
      return readFile(platform, file, request, signal);
    }),
    sql: outside<'sql'>(toolbox.sql),
    embed: outside<'embed'>((request, context) => embed(platform, request, context)),
    remember: inside<'remember'>((request, { run }) => remember(store, run, request)),
    lease: inside<'lease'>((request, { run }) => requestLease(platform, run, request)),
    schedule: inside<'schedule'>((request, context) => scheduleFromRun(platform, request, context)),
    prepareChild: inside<'prepareChild'>((request, context) => prepareChild(platform, context, request)),
    // Only an evaluation has a script, and `guarded` gives its calls to that.
    scriptedAnswer: inside<'scriptedAnswer'>(() => Promise.resolve(null)),
    scriptedChild: inside<'scriptedChild'>(() => Promise.resolve(null)),
    childRollback: inside<'childRollback'>(({ runId }, { signal }) => childRollback(platform, runId, signal)),
    compile: inside<'compile'>((request) =>
      Promise.resolve(
        compile(
          {
            limits: config.limits,
            scenarios: Object.keys(config.scenarios),
            extraStepTypes: [...platform.plugins.stepTypes.keys()],
          },
          request,
        ),
      ),
    ),
    cachedResult: inside<'cachedResult'>(({ key }) => cachedResult(platform, key)),
    checkSchema: inside<'checkSchema'>(async ({ schema, content }) => ({
      errors: await contentErrors(schema, content),
    })),
    transform: inside<'transform'>(onOwnThread('TRANSFORM_FAILED')),
    compute: inside<'compute'>(onOwnThread('VALUE_ERROR')),
    matchRegex: inside<'matchRegex'>(onOwnThread('GUARD_FAILED')),
  } satisfies Record<CallName, unknown>;

  const bookkeeping = {
    record: heartbeating(async ({ runId, events, cancelled }: RecordRequest) => {
      if (cancelled) await store.cancellations.announce(cancelled);
      await recordWhileOpen(store, runId, events);
    }),
    finish: heartbeating(async ({ runId, events, outcome, final }: FinishRequest): Promise<FinishReply> => {
      await store.events.append(runId, unpack<NewEvent[]>(events));
      const wasOpen = await closeRun(platform, runId, outcome, final);
      const standing = wasOpen ? undefined : await ownOutcome(store, runId);
      return standing ?? (config.encrypt_payloads === true ? 'encrypted' : undefined);
    }),
    // A local activity. If the store is down, `finish` waits for it.
    finishWhole: ({ runId, events, outcome, final }: FinishRequest) => {
      const storedWholeBy = Context.current().info.workflowExecution?.runId ?? '';
      return closeWhole(bare, runId, { events: unpack<NewEvent[]>(events), outcome, final, storedWholeBy });
    },
    fireSchedule: heartbeating((request: FireRequest) => onTemporalFire(platform, request)),
    adopt: heartbeating(() => {
      const { workflowExecution, workflowType = '' } = Context.current().info;
      return adopt(platform, { workflowId: '', runId: '', ...workflowExecution, workflowType });
    }),
    isRunOpen: heartbeating(async (runId: string) => (await store.runs.find(runId))?.status === 'running'),
    downtime: heartbeating(async (sinceMs: number) => {
      const { cancellationSignal: signal } = Context.current();
      // The pulse ends a gap that no worker has noticed yet.
      const ask = () => store.health.pulse().then(() => store.health.downtimeSince(sinceMs));
      return store.health.outlast(ask, { signal });
    }),
    nextLeaseGeneration: heartbeating((leaseId: string) => store.leases.nextGeneration(leaseId)),
  };
  // Runs of the first edition send one read at a time.
  const quickRead = async (read: CallOrigin) => (await quickly({ run: read.run, calls: [read] }))[0];
  return { ...calls, ...bookkeeping, quickCalls: quickly, quickRead };
}
