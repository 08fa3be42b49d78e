import { CallError, type ModelReply, type ModelRequest } from '../../schemas/calls.js';
import type { Config } from '../../schemas/config.js';
import type { Usage } from '../../schemas/run-view.js';
import type { StoredMessage } from '../../schemas/transcript.js';
import type { Store } from '../../store/store.js';
import type { CallContext, Masker } from '../call-context.js';
import { withAttachments } from '../files/attachments.js';
import { schemaErrors } from '../json-schema.js';
import { chooseModel, type ModelChoice } from './choice.js';
import { generate } from './generate.js';
import { recall } from './history.js';
import { priceOf } from './pricing.js';
import { nativeReply } from './prompt.js';
import type { StreamedReply } from './reply-stream.js';
import { readStructured } from './structured.js';
import { wireName } from './tool-names.js';

const CHARACTERS_PER_TOKEN = 4;

/** One turn of a conversation. The tools that the model calls are for the caller to run. */
export async function askModel(
  services: { config: Config; store: Store },
  request: ModelRequest,
  context: CallContext,
): Promise<ModelReply> {
  const { config, store } = services;
  const { run, masker } = context;
  const { outputSchema } = request;
  const choice = chooseModel(config, request);
  // An unusable schema throws here, before anything is paid for.
  if (outputSchema) await schemaErrors(outputSchema, null);

  const system = request.system ? masker.mask(request.system) : undefined;
  const said = maskedMessage(request.say, masker);
  const conversation = { system, messages: await withAttachments(store, await recall(store, request, said), context) };
  const reply = await generate(services, { request, choice, conversation }, context);

  const usage = { ...usageOf(reply, choice, [conversation, request.tools]), latencyMs: reply.latencyMs };
  await store.spending.add(context.callId, [run.runId, ...run.ancestors], usage);

  const text = masker.mask(reply.parts.map((part) => (part.type === 'text' ? part.text : '')).join(''));
  const toolNames = new Map(request.tools.map(({ name }) => [wireName(name), name]));
  const toolUses = reply.toolUses.map((use) => ({
    id: use.id,
    name: toolNames.get(use.name) ?? masker.mask(use.name),
    arguments: masker.mask(use.arguments),
  }));
  const isAnswer = toolUses.length === 0;
  if (reply.cutBy === 'content-filter' || (reply.cutBy && isAnswer && !text.trim())) throw cutOff(reply, choice);

  const replied: StoredMessage = isAnswer
    ? { role: 'assistant', text }
    : { role: 'assistant', text, toolUses, native: nativeReply(reply.parts, choice, masker) };
  const turn = { previousId: request.conversation, system, messages: [said, replied] };
  const answer = outputSchema && isAnswer ? await readStructured(text, outputSchema) : { text };
  return { conversation: await store.turns.add(run.runId, turn), ...answer, toolUses, usage };
}

function maskedMessage(say: ModelRequest['say'], masker: Masker): StoredMessage {
  if ('user' in say) return { role: 'user', text: masker.mask(say.user), files: say.files };
  return { role: 'tool', answers: say.toolAnswers.map((answer) => ({ ...answer, text: masker.mask(answer.text) })) };
}

/** Where a server reports no usage it is estimated, or no budget would ever be spent. */
function usageOf({ usage, parts }: StreamedReply, choice: ModelChoice, sent: unknown): Usage {
  const withoutMedia = (key: string, value: unknown) => (key === 'media' ? undefined : value);
  const estimate = (value: unknown) => Math.ceil(JSON.stringify(value, withoutMedia).length / CHARACTERS_PER_TOKEN);
  const promptTokens = usage.inputTokens.total ?? estimate(sent);
  const completionTokens = usage.outputTokens.total ?? estimate(parts);
  const { input, output } = priceOf(choice) ?? { input: 0, output: 0 };
  const costUsd = (promptTokens * input + completionTokens * output) / 1_000_000;
  return { promptTokens, completionTokens, totalTokens: promptTokens + completionTokens, costUsd, model: choice.model };
}

function cutOff({ cutBy }: StreamedReply, { providerName, model }: ModelChoice): CallError {
  return new CallError(
    cutBy === 'length'
      ? { code: 'MODEL_OUT_OF_TOKENS', message: `model '${model}' used up max_tokens before it began to answer` }
      : { code: 'MODEL_REFUSED', message: `provider '${providerName}' refused or filtered the reply` },
  );
}
