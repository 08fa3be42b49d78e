import { CallError, type ModelRequest } from '../../schemas/calls.js';
import type { Config } from '../../schemas/config.js';
import type { Store } from '../../store/store.js';
import type { CallContext } from '../call-context.js';
import { awaitAllowance } from './allowance.js';
import { callOptions, canEnforceSchema, type Conversation } from './call-options.js';
import type { ModelChoice } from './choice.js';
import { isBadRequest, providerFailure } from './failure.js';
import { MessageFeed } from './message-feed.js';
import { withOwnFields } from './own-fields.js';
import type { Prompt } from './prompt.js';
import { openModel } from './providers.js';
import { readReply, type StreamedReply } from './reply-stream.js';

/**
 * Streams one reply. It uses the AI SDK's model interface directly, which never retries, runs a tool or logs, and
 * leaves tool arguments as the model wrote them.
 */
export async function generate(
  { config, store }: { config: Config; store: Store },
  { request, choice, conversation }: { request: ModelRequest; choice: ModelChoice; conversation: Conversation },
  context: CallContext,
): Promise<StreamedReply & { latencyMs: number; promptDigest: string }> {
  let sent: Prompt = { messages: [], ownFields: [], digest: '' };
  const timeout = new AbortController();
  const abortSignal = AbortSignal.any([context.signal, timeout.signal]);
  const model = await openModel(choice, config, abortSignal, (body) => withOwnFields(body, sent.ownFields));
  await awaitAllowance(store, choice, context);

  const startedMs = performance.now();
  const timer = setTimeout(() => timeout.abort(), request.timeoutMs);
  const feed = new MessageFeed(store, context);
  const open = async (enforceSchema: boolean) => {
    const { options, prompt } = callOptions(request, choice, conversation, enforceSchema);
    sent = prompt;
    return model.doStream({ ...options, abortSignal });
  };

  let reply: StreamedReply;
  try {
    const enforceSchema = canEnforceSchema(request, choice);
    const { stream } = await open(enforceSchema).catch((error: unknown) => {
      // Providers differ in the schemas they can enforce, and some can enforce none.
      if (enforceSchema && isBadRequest(error)) return open(false);
      throw error;
    });
    reply = await readReply(stream, feed, config.limits.max_value_bytes);
  } catch (error) {
    await feed.abort();
    context.signal.throwIfAborted();
    const own = [error, (error as Error | undefined)?.cause].find((each) => each instanceof CallError);
    if (own) throw own;
    // No `cause`: the SDK's errors hold the request and the reply, unmasked.
    throw new CallError(
      timeout.signal.aborted
        ? { code: 'TIMEOUT', message: `LLM call timed out after ${request.timeoutMs}ms` }
        : providerFailure(error, choice.providerName, context.masker),
    );
  } finally {
    clearTimeout(timer);
  }
  await (reply.cutBy === 'fault' || reply.cutBy === 'content-filter' ? feed.abort() : feed.end());
  return { ...reply, promptDigest: sent.digest, latencyMs: Math.round(performance.now() - startedMs) };
}
