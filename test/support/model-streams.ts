// One answer as the server-sent events of each provider's streaming format.

export interface ModelAnswer {
  /** A list is sent piece by piece. */
  text?: string | string[];
  reasoning?: string;
  /** Arguments that are text are sent as they are, so they can be malformed. */
  toolCalls?: { id?: string; name: string; arguments?: unknown }[];
  usage?: { input: number; output: number };
}

export const SIGNATURE = 'signed-by-the-provider';

const frame = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
const namedFrame = (data: { type: string }) => `event: ${data.type}\n${frame(data)}`;

function spellOut(
  { text = [], reasoning, toolCalls = [], usage = { input: 10, output: 5 } }: ModelAnswer,
  turn: number,
) {
  const calls = toolCalls.map(({ id, name, arguments: given = {} }, index) => ({
    id: id ?? `call_${turn}_${index}`,
    name,
    json: typeof given === 'string' ? given : JSON.stringify(given),
  }));
  return { pieces: [text].flat(), reasoning, calls, usage };
}

export function chatCompletionsStream(answer: ModelAnswer, turn = 0): string[] {
  const { pieces, reasoning, calls, usage } = spellOut(answer, turn);
  const chunk = (rest: object) => frame({ id: 'chat', object: 'chat.completion.chunk', created: 1, ...rest });
  const delta = (delta: object, finish_reason?: string) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  return [
    delta({ role: 'assistant', reasoning_content: reasoning }),
    ...pieces.map((content) => delta({ content })),
    ...calls.flatMap(({ id, name, json }, index) => [
      delta({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
      delta({ tool_calls: [{ index, function: { arguments: json } }] }),
    ]),
    delta({}, calls.length > 0 ? 'tool_calls' : 'stop'),
    chunk({ choices: [], usage: { prompt_tokens: usage.input, completion_tokens: usage.output } }),
    'data: [DONE]\n\n',
  ];
}

export function responsesStream(answer: ModelAnswer, turn = 0): string[] {
  const { pieces, reasoning, calls, usage } = spellOut(answer, turn);
  const item = (output_index: number, item: object, between: object[], done = {}) => [
    { type: 'response.output_item.added', output_index, item },
    ...between.map((event) => ({ output_index, ...event })),
    { type: 'response.output_item.done', output_index, item: { ...item, status: 'completed', ...done } },
  ];
  const summary = { item_id: 'rs', summary_index: 0 };
  const events = [
    { type: 'response.created', response: { id: 'resp', created_at: 1, model: 'test-model' } },
    ...(reasoning
      ? item(0, { type: 'reasoning', id: 'rs', encrypted_content: SIGNATURE }, [
          { type: 'response.reasoning_summary_part.added', ...summary },
          { type: 'response.reasoning_summary_text.delta', ...summary, delta: reasoning },
          { type: 'response.reasoning_summary_part.done', ...summary },
        ])
      : []),
    ...item(
      1,
      { type: 'message', id: 'msg' },
      pieces.map((delta) => ({ type: 'response.output_text.delta', item_id: 'msg', delta })),
    ),
    ...calls.flatMap(({ id, name, json }, index) =>
      item(2 + index, { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: '' }, [], {
        arguments: json,
      }),
    ),
    { type: 'response.completed', response: { usage: { input_tokens: usage.input, output_tokens: usage.output } } },
  ];
  return (events as { type: string }[]).map(namedFrame);
}

export function anthropicStream(answer: ModelAnswer, turn = 0): string[] {
  const { pieces, reasoning, calls, usage } = spellOut(answer, turn);
  const blocks: [object, object[]][] = [];
  if (reasoning) {
    const deltas = [
      { type: 'thinking_delta', thinking: reasoning },
      { type: 'signature_delta', signature: SIGNATURE },
    ];
    blocks.push([{ type: 'thinking', thinking: '' }, deltas]);
  }
  blocks.push([{ type: 'text', text: '' }, pieces.map((text) => ({ type: 'text_delta', text }))]);
  for (const { id, name, json } of calls)
    blocks.push([{ type: 'tool_use', id, name, input: {} }, [{ type: 'input_json_delta', partial_json: json }]]);
  return [
    { type: 'message_start', message: { id: 'msg', role: 'assistant', usage: { input_tokens: usage.input } } },
    ...blocks.flatMap(([content_block, deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: usage.output },
    },
    { type: 'message_stop' },
  ].map(namedFrame);
}

export function geminiStream(answer: ModelAnswer, turn = 0): string[] {
  const { pieces, reasoning, calls, usage } = spellOut(answer, turn);
  const parts = [
    ...(reasoning ? [{ text: reasoning, thought: true }] : []),
    ...pieces.map((text) => ({ text })),
    ...calls.map(({ name, json }) => ({ functionCall: { name, args: JSON.parse(json) }, thoughtSignature: SIGNATURE })),
  ];
  return [
    ...parts.map((part) => frame({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
    frame({
      candidates: [{ content: { role: 'model', parts: [] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: usage.input, candidatesTokenCount: usage.output },
    }),
  ];
}
