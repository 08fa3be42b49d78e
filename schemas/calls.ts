// Everything a run asks of the world. Each call is one Temporal activity of the same name.
import type { Binding, CallEvidence, ListedEndpoint } from './admission.js';
import type { EmbedReply, EmbedRequest, MemoryUse, ReadRequest, SqlReply, SqlRequest } from './data-calls.js';
import type { AttemptRef } from './events.js';
import type { FileRef } from './files.js';
import type { Plan, ToolAccess } from './plan.js';
import type { JsonSchema, Content } from './values.js';
import type { FinalState, RunIdentity, RunOutcome, RunStart } from './run.js';
import type { DeadLetter, Pending, RunError, Usage } from './run-view.js';
import type { LeaseRequest } from './signals.js';
import type { Computation, Computed } from './typed.js';
import type { AnswerMock } from './mocks.js';

export interface CallFailure {
  code: string;
  message: string;
  /** The callee may have acted. */
  uncertain?: true;
  /** Trying again cannot help, or is not safe. */
  final?: true;
  /** The callee was busy or briefly broken, and did nothing: the kernel backs off and calls again by itself. */
  transient?: true;
  /**
   * A fault that a step with `retry_for` waits out. After one that is `ifRepeatable` the callee may have acted,
   * so only a call that is safe to repeat is made again.
   */
  passing?: 'always' | 'ifRepeatable';
  retryAfterMs?: number;
  /** The callee's configured `retry_for`. */
  retryForMs?: number;
  output?: string;
  annotations?: Record<string, string>;
  /** Connectors: the extra attempts that the configuration allows. */
  retries?: number;
}

export type CallResult<T> = { ok: true; value: T } | { ok: false; failure: CallFailure };

/** How an integration reports a failure; the activity turns it into a value, masked. */
export class CallError extends Error {
  override readonly name = 'CallError';
  constructor(
    readonly failure: CallFailure,
    options?: ErrorOptions,
  ) {
    super(failure.message, options);
  }
}

export interface ToolDescriptor {
  name: string;
  /** Where `name` is the plain one. */
  fullName?: string;
  description?: string;
  inputSchema: JsonSchema;
  outputSchema?: JsonSchema;
  toolSet?: string;
  needsApproval?: true;
  /** No side effects, and the result depends on the arguments alone. */
  pure?: true;
  /** It changes nothing, though its result may vary. */
  readOnly?: true;
  version?: string;
}

/** A tool, or why its name leads to none. An `unavailable` one may exist, on a server that does not answer. */
export type ToolLookup = { tool: ToolDescriptor } | { missing: string } | { unavailable: string };

export interface ToolUse {
  id: string;
  name: string;
  /** As the model wrote them, so not always JSON. */
  arguments: string;
  /** Set if the tool is one of the connected services that this turn offered. */
  endpoint?: ListedEndpoint;
}

/** What a role grants, and what its step narrows that to. */
export interface ToolGrants {
  role: ToolAccess;
  step: ToolAccess;
}

export interface ToolAnswer {
  id: string;
  name: string;
  text: string;
  isError?: true;
  /** The images in the result, kept as files of the run. */
  files?: FileRef[];
}

export interface ModelRequest {
  provider?: string;
  model?: string;
  scenario?: string;
  /** Version 2's `model`: a scenario, a provider or `provider/model`. */
  named?: string;
  /** Version 2: files are sent whole, and where a string is wanted the reply need not quote it. */
  isStrict?: true;
  system?: string;
  temperature?: number;
  maxTokens?: number;
  /** The latest stored turn of the conversation. Turns link backwards, so no transcript passes through Temporal. */
  conversation?: string;
  /** What it holds goes before the conversation. */
  memory?: MemoryUse;
  /** Messages to keep from before the current user message. */
  maxHistoryMessages: number;
  /** Each user message starts an exchange; tool answers go on with it. */
  say: { user: string; files?: FileRef[] } | { toolAnswers: ToolAnswer[] };
  tools: ToolDescriptor[];
  /** For the connected services, which are listed anew at each turn. */
  grants?: ToolGrants;
  outputSchema?: JsonSchema;
  timeoutMs: number;
}

export interface ModelReply {
  /** The stored turn that holds what was said and this reply. */
  conversation: string;
  /** With an `outputSchema` that is met, the JSON alone. */
  text: string;
  toolUses: ToolUse[];
  /** Why a reply without tool uses does not meet the `outputSchema`. */
  schemaErrors?: string[];
  /** `max_tokens` ended the text before the model did. */
  cutShort?: true;
  usage: Usage;
}

export interface ToolRequest {
  tool: string;
  arguments: string;
  timeoutMs: number;
  /** A tool's progress starts `timeoutMs` anew, up to this long in all. */
  longestMs?: number;
  /** Bytes in the result are then kept as files. */
  byModel?: true;
  /** A person has approved this very call. */
  approved?: true;
  /** For `nyxid_proxy`. */
  service?: CallEvidence;
  /** For a tool of the connected services. */
  endpoint?: ListedEndpoint;
  /** Of a result that comes both as text and as structured content, the latter is wanted. */
  prefersJson?: true;
  /** The ended run that this call asked for. */
  childRunId?: string;
}

/** A workflow that a tool wants the calling run to start as its child. */
export interface ChildOrder {
  /** The workflow, and all that it may call. */
  bundle: [Plan, ...Plan[]];
  input: Content;
  debug?: boolean;
  cache?: boolean;
  /** The tools of the model that made the call. */
  allowedTools?: string[];
}

/** What an approver is shown. The JSON is text, so that its numbers keep their digits. */
export interface CallToApprove {
  toolName: string;
  summary?: string;
  content?: string;
  /** With credentials masked. */
  argumentsJson?: string;
  /** Absent if the arguments cannot be edited. */
  inputSchema?: JsonSchema;
}

/** A call that needs approval runs nothing, and says so. */
export type ToolReply =
  | { child: ChildOrder }
  | { text: string; annotations?: Record<string, string>; files?: FileRef[]; wroteNothing?: true }
  | ({ needsApproval: true } & CallToApprove);

export interface ConnectorRequest {
  connector: string;
  operation?: string;
  /** Absent sends nothing. With `template`, `[[secure:NAME]]` and `[[secure_json:NAME]]` stand for secrets. */
  payload?: { text: string } | { template: string } | { secret: string };
  /** References to the run's `secure_input` answers, by name. An empty reference is an empty answer. */
  secrets: Record<string, string>;
  timeoutMs?: number;
  /** Version 2's `http` step. */
  http?: {
    /** The statuses that succeed besides 2xx. */
    accept: number[];
    /** `path` came whole from a value, and may be a URL. */
    isLink?: true;
    /** Sent as it is, even if blank. */
    body?: string;
  };
  /** All of the step's parameters, interpolated. Lists and maps are JSON. */
  parameters: Record<string, string>;
}

export interface StepReply {
  output: string;
  branchKey?: string;
  annotations?: Record<string, string>;
}

/** Why a question is announced again. */
export type Occasion = 'reminder' | 'escalation';

export type Notice =
  | { kind: 'message'; interaction?: string; template?: string }
  | { kind: 'question'; wait: Pending; occasion?: Occasion }
  | { kind: 'failure'; error: RunError };

export interface ScheduleRequest {
  scheduleId: string;
  cron: string;
  workflow: string;
  prompt: string;
  timezone: string;
  enabled: boolean;
  displayName?: string;
  revisionId?: string;
  headers: Record<string, string>;
}

interface Call<Request, Reply> {
  request: Request;
  reply: Reply;
}

interface Calls {
  model: Call<ModelRequest, ModelReply>;
  /** Offers a role's request to plug-ins in turn; no `text` leaves it to the model. */
  eventModules: Call<
    { modules: string[]; agentKind?: string; role: string; stepType: string; system?: string; prompt: string },
    { text?: string }
  >;
  /** The tools that the role grants and the step does not take away. A list that no model is shown may be of any size. */
  listTools: Call<ToolGrants & { unshown?: true; waitsOutFaults?: true }, ToolDescriptor[]>;
  tool: Call<ToolRequest, ToolReply>;
  connector: Call<ConnectorRequest, StepReply>;
  pluginStep: Call<{ type: string; input: string; parameters: Record<string, string>; timeoutMs: number }, StepReply>;
  notify: Call<{ target: string; notice: Notice }, null>;
  /** The reply comes later, as a delivery under the request's id. */
  lease: Call<{ key: string; request: LeaseRequest }, null>;
  schedule: Call<ScheduleRequest, { commandId: string }>;
  /** Waits for a child run whose rollback has been resumed. */
  childRollback: Call<{ runId: string }, { deadLetter?: DeadLetter }>;
  /** Finds the workflow and writes the child's row. The outcome comes later, as a delivery under the child's id. */
  prepareChild: Call<
    {
      childRunId: string;
      /** The revision of the calling plan, if it was bound. */
      binding?: Binding;
      workflow: string;
      input: Content;
      variables: Record<string, string>;
      /** In place of a lookup by name. */
      order?: ChildOrder;
    },
    RunStart
  >;
  /** Runs the body of a JavaScript function. `args` and the reply are JSON. */
  code: Call<{ code: string; args: string; timeoutMs?: number }, string>;
  /** The stored files with these ids, which the run's scope must own. */
  findFiles: Call<{ fileIds: string[] }, FileRef[]>;
  /** Gives the file's text, or the JSON of its rows. */
  read: Call<ReadRequest, string>;
  sql: Call<SqlRequest, SqlReply>;
  embed: Call<EmbedRequest, EmbedReply>;
  /** Adds the exchange that ends in this turn to a memory. Of one that failed, only completed tool calls are kept. */
  remember: Call<{ memory: MemoryUse; conversation: string; failed?: { unsentAnswers: ToolAnswer[] } }, null>;
  /** In an evaluation: what answers this step's wait, or null if a person must. */
  scriptedAnswer: Call<Pick<Pending, 'kind'>, AnswerMock | null>;
  /** In an evaluation: how this step's child ends, or null if it is to run. */
  scriptedChild: Call<{ workflow: string; input: Content }, RunOutcome | null>;
  /** Loads a workflow that the run itself wrote. */
  compile: Call<{ yaml: string }, { plan: Plan } | { errors: string[] }>;
  /** The output of an earlier run with this cache key. */
  cachedResult: Call<{ key: string }, { runId: string; output: Content } | null>;
  checkSchema: Call<{ schema: JsonSchema; content: Content }, { errors: string[] }>;
  /** A transform whose input is too large for the workflow's thread. */
  transform: Call<{ input: string; parameters: Record<string, string> }, string>;
  /** Likewise for a typed step's value. */
  compute: Call<Computation, Computed>;
  /** Likewise for a guard's pattern. */
  matchRegex: Call<{ input: string; pattern: string }, boolean>;
}

export type CallName = keyof Calls;
export type RequestOf<N extends CallName> = Calls[N]['request'];
export type ReplyOf<N extends CallName> = Calls[N]['reply'];

/** Who makes a call. */
export interface CallOrigin {
  run: RunIdentity;
  step: AttemptRef & { declaredId: string };
  /** Unique to this call; the same only when Temporal sends it again after losing a worker. */
  callId: string;
  /** The step's files. */
  fileIds?: string[];
  idempotencyKey: string;
}

export interface CallEnvelope<N extends CallName> extends CallOrigin {
  request: RequestOf<N>;
  /** Packed events that ride along, to be stored before the call is made. */
  events?: string;
  /** Begins each mark that stands for a secret in the request. See secret-marks.ts. */
  secretMark?: string;
  /** The store will say when this call is cancelled, so it need not keep asking Temporal. */
  isToldOfCancel?: true;
  /** Temporal makes no second attempt. An activity that is started eagerly has no retry policy to tell that from. */
  atMostOnce?: boolean;
  /** Of the quick call that began this call. */
  ticket?: string;
}

/** A call tried as a local activity has its result, timed by the worker's clock, or is left to an ordinary one. */
export type QuickRead =
  { result: CallResult<StepReply>; fromMs: number; toMs: number; step?: AttemptRef } | { ticket?: string };

export interface QuickBatch {
  run: RunIdentity;
  calls: Omit<CallOrigin, 'run'>[];
}

export interface RecordRequest {
  runId: string;
  events: string;
  /** The ids of calls in flight that the run has cancelled. */
  cancelled?: string[];
}

export interface FinishRequest extends RecordRequest {
  outcome: RunOutcome;
  /** Absent if the workflow stores no step values. */
  final?: FinalState;
}

/** An outcome is the one that this execution had stored already, and that stands. */
export type FinishReply = RunOutcome | 'encrypted' | undefined;
