import type { ModelReply, ModelRequest } from '../../schemas/calls.js';
import type { MemoryUse } from '../../schemas/data-calls.js';
import { writeJson } from '../../schemas/exact-json.js';
import { exactSchema } from '../../schemas/exact-schema.js';
import type { FileRef } from '../../schemas/files.js';
import type { Role } from '../../schemas/plan.js';
import type { JsonSchema } from '../../schemas/values.js';
import type { Usage } from '../../schemas/run-view.js';
import type { Effects } from '../effects.js';
import { fail, failedCall, StepError } from '../outcome.js';
import { askEventModules, speakingRole, type Speaker } from './role.js';
import { runToolRound, type Tooling, type ToolRound } from './tool-round.js';

const DEFAULT_TOOL_ROUNDS = 40;
const DEFAULT_HISTORY_MESSAGES = 100;
const EXCHANGE = 'exchange';

export interface Prompt {
  text: string;
  files?: FileRef[];
  timeoutMs: number;
  tooling?: Tooling;
  outputSchema?: JsonSchema;
  /** By default the step's role. */
  role?: Role;
  scenario?: string;
  named?: ModelRequest['named'];
  isStrict?: ModelRequest['isStrict'];
  memory?: MemoryUse;
}

interface Exchange {
  conversation?: string;
  say: ModelRequest['say'];
  round?: ToolRound;
  roundCount: number;
  modulesDeclined?: true;
  askedAgain?: true;
}

/** Says something to the step's role and returns its answer, running the tools it calls on the way. */
export async function converse(context: Speaker, prompt: Prompt): Promise<string> {
  const { effects } = context;
  const { conversations } = effects.frame;
  const role = prompt.role ?? speakingRole(context);
  const exchange = effects.remember<Exchange>(EXCHANGE, () => {
    const interrupted = effects.visit.carried?.get(EXCHANGE) as Exchange | undefined;
    effects.visit.carried = undefined;
    const say = { user: prompt.text, ...(prompt.files?.length && { files: prompt.files }) };
    return interrupted ?? { conversation: conversations.get(role.id), say, roundCount: 0 };
  });

  const intercepted = exchange.modulesDeclined ? undefined : await askEventModules(context, role, prompt.text);
  exchange.modulesDeclined = true;
  const answer = intercepted ?? (await runTurns(effects, role, prompt, exchange));
  if (exchange.conversation !== undefined) conversations.set(role.id, exchange.conversation);
  effects.forget(EXCHANGE);
  return answer;
}

async function runTurns(effects: Effects, role: Role, prompt: Prompt, exchange: Exchange): Promise<string> {
  const { state } = effects;
  const maxRounds = state.start.maxToolRoundsOverride ?? role.maxToolRounds ?? DEFAULT_TOOL_ROUNDS;
  for (;;) {
    if (exchange.round) exchange.say = { toolAnswers: await runToolRound(effects, exchange.round, prompt.tooling) };
    exchange.round = undefined;
    const { text, toolUses, schemaErrors = [], cutShort } = await takeTurn(effects, role, prompt, exchange);
    if (cutShort && prompt.isStrict)
      throw new StepError(fail('MODEL_OUT_OF_TOKENS', 'the reply was cut short by max_tokens', { output: text }));

    if (toolUses.length > 0) {
      if (++exchange.roundCount > maxRounds) {
        const [who, key] = state.plan.v2 ? ['the model', 'max_rounds'] : [`role '${role.id}'`, 'max_tool_rounds'];
        const message = `${who} was still calling tools after ${key} (${maxRounds})`;
        throw new StepError(fail('TOOL_ROUNDS_EXCEEDED', message, { final: true }));
      }
      exchange.round = { id: ++state.serial, uses: toolUses, answers: new Map() };
    } else if (schemaErrors.length === 0) {
      return text;
    } else if (exchange.askedAgain) {
      const [code, key] = prompt.isStrict
        ? ['INVALID_OUTPUT', "'returns'"]
        : ['OUTPUT_SCHEMA_MISMATCH', 'output_schema'];
      const message = `the answer does not meet ${key}: ${schemaErrors.join('; ')}`;
      throw new StepError(fail(code, message, { output: text, final: effects.attempt.wrote }));
    } else {
      exchange.askedAgain = true;
      exchange.say = { user: correction(prompt, schemaErrors) };
    }
  }
}

function correction({ outputSchema }: Prompt, errors: string[]): string {
  const faults = errors.map((error) => `- ${error}`).join('\n');
  return `That answer does not meet the required JSON Schema:\n${faults}\n\nAnswer again with only JSON that meets this schema:\n${writeJson(exactSchema(outputSchema))}`;
}

async function takeTurn(effects: Effects, role: Role, prompt: Prompt, exchange: Exchange): Promise<ModelReply> {
  const { state, attempt, visit } = effects;
  const historyLimit = role.maxHistoryMessages ?? DEFAULT_HISTORY_MESSAGES;
  const result = await effects.tryCall('model', {
    provider: role.provider,
    model: state.start.modelOverride ?? role.model,
    scenario: prompt.scenario,
    named: prompt.named,
    isStrict: prompt.isStrict,
    system: role.systemPrompt,
    temperature: role.temperature,
    maxTokens: role.maxTokens,
    conversation: exchange.conversation,
    memory: prompt.memory,
    // A correction makes no sense without the question and the faulty answer.
    maxHistoryMessages: exchange.askedAgain ? historyLimit + 2 + 2 * exchange.roundCount : historyLimit,
    say: exchange.say,
    tools: prompt.tooling?.tools ?? [],
    grants: prompt.tooling?.grants,
    outputSchema: prompt.outputSchema,
    timeoutMs: prompt.timeoutMs,
  });
  if (!result.ok) {
    // A `retry` goes on from this turn, so that it runs no tool a second time.
    if (exchange.roundCount > 0) visit.carried = new Map([[EXCHANGE, exchange]]);
    throw new StepError(failedCall(result.failure));
  }

  const reply = result.value;
  attempt.transcript = {
    from: attempt.transcript ? attempt.transcript.from : exchange.conversation,
    to: reply.conversation,
  };
  exchange.conversation = reply.conversation;
  exchange.say = { toolAnswers: [] };
  spend(effects, reply.usage);
  return reply;
}

/** How far the attempt's exchange has come: its latest turn, and the tool results that no turn holds yet. */
export function progressOf({ attempt }: Effects) {
  const {
    conversation = attempt.transcript?.to,
    round,
    say,
  } = (attempt.memory.get(EXCHANGE) ?? {}) as Partial<Exchange>;
  const answered =
    round && [...round.answers].flatMap(([index, answer]) => (round.lost?.includes(index) ? [] : answer));
  return { conversation, unsentAnswers: answered ?? (say && 'toolAnswers' in say ? say.toolAnswers : []) };
}

/** Counts a call's usage for the run, the step and each step around it. */
export function spend({ state, attempt, frame }: Effects, usage: Usage): void {
  state.usage = addUsage(state.usage, usage);
  for (const spender of [attempt, ...frame.enclosing]) spender.usage = addUsage(spender.usage, usage);
}

function addUsage(total: Usage | undefined, more: Usage): Usage {
  if (!total) return more;
  return {
    promptTokens: total.promptTokens + more.promptTokens,
    completionTokens: total.completionTokens + more.completionTokens,
    totalTokens: total.totalTokens + more.totalTokens,
    // Rounded so that sums of prices print as prices.
    costUsd: Number((total.costUsd + more.costUsd).toPrecision(12)),
    model: more.model || total.model,
    provider: more.provider ?? total.provider,
    cachedTokens: (total.cachedTokens ?? 0) + (more.cachedTokens ?? 0) || undefined,
    latencyMs: (total.latencyMs ?? 0) + (more.latencyMs ?? 0),
  };
}
