import type { ModelRequest } from '../../schemas/calls.js';
import type { StoredMessage } from '../../schemas/transcript.js';
import type { Store } from '../../store/store.js';

/** What to send: the whole of the present exchange, ending in `said`, and the newest messages from before it. */
export async function recall(store: Store, request: ModelRequest, said: StoredMessage): Promise<StoredMessage[]> {
  const exchange = [said];
  const earlier: StoredMessage[] = [];
  for await (const message of messagesBackwards(store, request.conversation)) {
    if (exchange.at(-1)?.role !== 'user') exchange.push(message);
    else if (earlier.length < request.maxHistoryMessages) earlier.push(message);
    else break;
  }
  // Providers refuse a conversation that opens in the middle of a tool round.
  const kept = earlier.slice(0, earlier.findLastIndex((message) => !isToolRound(message)) + 1);
  return closeToolRounds(exchange.concat(kept).reverse());
}

async function* messagesBackwards(store: Store, turnId: string | undefined): AsyncGenerator<StoredMessage> {
  if (turnId === undefined) return;
  for await (const turn of store.turns.backwardsFrom(turnId)) yield* turn.messages.toReversed();
}

function isToolRound(message: StoredMessage): boolean {
  return message.role === 'tool' || (message.role === 'assistant' && Boolean(message.toolUses?.length));
}

/** A step that failed between a tool use and its answer leaves a gap, which providers refuse too. */
function closeToolRounds(messages: StoredMessage[]): StoredMessage[] {
  return messages.flatMap((message, index): StoredMessage[] => {
    if (message.role !== 'assistant' || !message.toolUses?.length || messages[index + 1]?.role === 'tool')
      return [message];
    const text = 'No result: the step ended before this call was answered.';
    return [
      message,
      { role: 'tool', answers: message.toolUses.map(({ id, name }) => ({ id, name, text, isError: true })) },
    ];
  });
}
