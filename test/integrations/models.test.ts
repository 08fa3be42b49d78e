import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, jest, test } from '@jest/globals';
import { schemaErrors } from '../../integrations/json-schema.js';
import { createMasker } from '../../integrations/masking.js';
import { askModel } from '../../integrations/models/ask.js';
import { chooseModel } from '../../integrations/models/choice.js';
import { unpricedModels } from '../../integrations/models/pricing.js';
import { openStore } from '../../store/store.js';
import {
  closingAfterEach,
  configOf,
  failureOf,
  isolateEnvironment,
  runOf,
  scratchFolder,
} from '../support/model-calls.js';
import {
  anthropicStream,
  chatCompletionsStream,
  geminiStream,
  responsesStream,
  SIGNATURE,
} from '../support/model-streams.js';
import { never, serve, serveModel } from '../support/servers.js';

isolateEnvironment();
const closing = closingAfterEach();
afterAll(() => store.close());
const store = await openStore({ dataDir: scratchFolder() });

const KEY = 'sk-plant3d-cr3dential';
const SCHEMA = { type: 'object', properties: { score: { type: 'number' } }, required: ['score'] };
const REFUND = {
  name: 'billing.refund',
  description: 'Refunds.',
  inputSchema: { type: 'object', properties: { sum: { type: 'number' } } },
};
const sse = (body) => ({ status: 200, headers: { 'content-type': 'text/event-stream' }, body });
const collect = async (items) => {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
};

async function startRun(settings, run = runOf()) {
  await store.runs.create({ origin: { kind: 'api' }, documents: { start: { run } }, startedAtMs: Date.now() });
  const config = configOf(settings);
  const step = { executionId: 'e1', stepId: 'ask', declaredId: 'ask' };
  const ask = async (request = {}, context = {}) =>
    askModel(
      { config, store },
      { say: { user: 'hello' }, tools: [], maxHistoryMessages: 100, timeoutMs: 30_000, ...request },
      {
        run,
        step,
        callId: randomUUID(),
        idempotencyKey: 'key',
        signal: new AbortController().signal,
        masker: await createMasker(config, ['4821']),
        ...context,
      },
    );
  return { run, ask, events: () => collect(store.events.read(run.runId)) };
}

async function runWithModel(answer?, provider = {}, run?) {
  const model = await closing(serveModel(answer));
  return { model, ...(await startRun({ providers: { local: { ...model.provider, ...provider } } }, run)) };
}

const textOf = (events, type) => events.flatMap((event) => (event.type === type ? event.delta : [])).join('');

describe.each([
  {
    format: 'OpenAI-compatible',
    type: 'openai-compatible',
    stream: chatCompletionsStream,
    path: '/chat/completions',
    replays: 'hmm',
    schemaKey: 'response_format',
  },
  {
    format: 'OpenAI chat',
    type: 'openai',
    stream: chatCompletionsStream,
    path: '/chat/completions',
    replays: 'tool_calls',
    schemaKey: 'response_format',
  },
  {
    format: 'OpenAI Responses',
    type: 'openai',
    stream: responsesStream,
    path: '/responses',
    replays: SIGNATURE,
    schemaKey: 'json_schema',
  },
  {
    format: 'Anthropic',
    type: 'anthropic',
    stream: anthropicStream,
    path: '/messages',
    replays: SIGNATURE,
    schemaKey: 'json_schema',
  },
  {
    format: 'Google',
    type: 'google',
    stream: geminiStream,
    path: ':streamGenerateContent',
    replays: SIGNATURE,
    schemaKey: 'responseMimeType',
  },
])('the $format format', ({ type, stream, path, replays, schemaKey }) => {
  const model = type === 'anthropic' ? 'claude-sonnet-4-5' : 'test-model';
  async function runAgainst(handler) {
    const server = await closing(serve(handler));
    process.env.OPENAI_BASE_URL = server.url;
    const base_url = stream === responsesStream ? undefined : server.url;
    const provider = { type, base_url, api_key: KEY, model, prices: { [model]: { input: 2, output: 10 } } };
    return { calls: server.calls, ...(await startRun({ providers: { vendor: provider } })) };
  }

  test('streams a reply, masked, and counts its cost', async () => {
    const answer = { text: ['Your key: ', KEY.slice(0, 7), `${KEY.slice(7)}.`], usage: { input: 1000, output: 100 } };
    const { ask, calls, events, run } = await runAgainst(() => sse(stream(answer).join('')));
    const usage = { promptTokens: 1000, completionTokens: 100, totalTokens: 1100, costUsd: 0.003 };
    const reply = await ask({ system: 'Be brief.', temperature: 0.25, maxTokens: 321 });
    expect(reply).toMatchObject({ text: 'Your key: [redacted].', toolUses: [], usage: { ...usage, model } });
    expect(await store.spending.total(run.runId)).toEqual(usage);
    expect(calls[0].url).toContain(path);
    expect(JSON.stringify(calls[0].headers)).toContain(KEY);
    for (const sent of ['Be brief.', 'hello', '0.25', '321']) expect(calls[0].body).toContain(sent);
    const seen = await events();
    expect([seen[0].type, textOf(seen, 'message.delta'), seen.at(-1).type]).toEqual([
      'message.started',
      reply.text,
      'message.ended',
    ]);
  });

  test('carries a tool round, under a name that the provider accepts', async () => {
    const { ask, calls } = await runAgainst(({ body }) => {
      const [name] = /billing_refund_\w+/.exec(body);
      const call = { reasoning: 'hmm', toolCalls: [{ name, arguments: { sum: 250 } }] };
      return sse(stream(body.includes('paid back') ? { text: 'Done.' } : call).join(''));
    });
    const { conversation, toolUses } = await ask({ tools: [REFUND] });
    expect(toolUses).toEqual([{ id: expect.any(String), name: 'billing.refund', arguments: '{"sum":250}' }]);
    const toolAnswers = [{ id: toolUses[0].id, name: 'billing.refund', text: 'paid back' }];
    expect((await ask({ tools: [REFUND], conversation, say: { toolAnswers } })).text).toBe('Done.');
    expect(calls[1].body).toContain(replays);
    expect(calls[1].body).not.toContain('billing.refund');
  });

  test('asks for structured output', async () => {
    const { ask, calls } = await runAgainst(() => sse(stream({ text: '{"score":4}' }).join('')));
    expect((await ask({ outputSchema: SCHEMA })).text).toBe('{"score":4}');
    expect(calls[0].body).toContain(schemaKey);
    expect(calls[0].body).toContain('"required":["score"]');
  });

  test.each(['ends early', 'is cut'])('a stream that %s is a passing fault and no answer', async (how) => {
    const frames = stream({ text: ['Half an', ' answer'] });
    const { ask, events, run } = await runAgainst(() =>
      sse(
        (async function* () {
          yield frames.slice(0, frames.findIndex((frame) => frame.includes('Half an')) + 1).join('');
          while ((await events()).length === 0) await sleep(5);
          if (how === 'is cut') throw new Error('cut');
        })(),
      ),
    );
    expect(await failureOf(ask())).toEqual({
      code: 'PROVIDER_UNAVAILABLE',
      message: expect.any(String),
      transient: true,
    });
    expect((await events()).map(({ type }) => type)).toEqual(['message.started', 'message.delta', 'message.aborted']);
    expect((await store.spending.total(run.runId)).totalTokens).toBe(0);
  });

  test.each([
    [429, { code: 'PROVIDER_RATE_LIMITED', transient: true, retryAfterMs: 7000 }],
    [408, { code: 'PROVIDER_UNAVAILABLE', transient: true, retryAfterMs: 7000 }],
    [503, { code: 'PROVIDER_UNAVAILABLE', transient: true, retryAfterMs: 7000 }],
    [401, { code: 'PROVIDER_UNAUTHORIZED', final: true }],
    [403, { code: 'PROVIDER_UNAUTHORIZED', final: true }],
    [400, { code: 'PROVIDER_ERROR' }],
    [307, { code: 'PROVIDER_ERROR' }],
  ])('a %i is sent once, and fails as %j', async (status, traits) => {
    const headers = { 'retry-after': '7', location: '/elsewhere' };
    const { ask, calls, events } = await runAgainst(() => ({
      status,
      headers,
      body: { error: { message: `bad ${KEY}` } },
    }));
    const message = expect.stringMatching(/^provider 'vendor' .*bad \[redacted\]/);
    expect(await failureOf(ask())).toEqual({ ...traits, message });
    expect([calls.length, await events()]).toEqual([1, []]);
  });
});

describe('a call', () => {
  test('asks for usage in the stream, and prints nothing', async () => {
    const printed = ['log', 'info', 'warn', 'error'].map((method) => jest.spyOn(console, method));
    const { ask, model } = await runWithModel((_, index) => (index === 0 ? 'ok' : { status: 500 }));
    await ask();
    await failureOf(ask());
    expect(model.requests[0]).toEqual({
      model: 'test-model',
      messages: [{ role: 'user', content: 'hello' }],
      stream: true,
      stream_options: { include_usage: true },
    });
    for (const spy of printed) expect(spy).not.toHaveBeenCalled();
  });

  test('times out', async () => {
    const { ask } = await runWithModel(never);
    expect(await failureOf(ask({ timeoutMs: 100 }))).toEqual({
      code: 'TIMEOUT',
      message: 'LLM call timed out after 100ms',
    });
  });

  test('stops when the run no longer wants it', async () => {
    const stop = new AbortController();
    const { ask } = await runWithModel(() => (stop.abort(new Error('stopped')), never()));
    await expect(ask({}, { signal: stop.signal })).rejects.toThrow('stopped');
  });

  test('whose connection is dropped is a passing fault', async () => {
    const { ask } = await runWithModel(() => Promise.reject(new Error('drop')));
    expect(await failureOf(ask())).toMatchObject({
      transient: true,
      message: expect.stringContaining("provider 'local'"),
    });
  });

  test('that is sent again is a new message, with its deltas coalesced', async () => {
    const { ask, events } = await runWithModel(() => ({ reasoning: 'The PIN is 4821', text: Array(500).fill('la ') }));
    await ask({}, { callId: 'same' });
    await ask({}, { callId: 'same' });
    const seen = await events();
    expect(new Set(seen.map(({ messageId }) => messageId)).size).toBe(2);
    expect(textOf(seen, 'message.delta')).toBe('la '.repeat(1000));
    expect(textOf(seen, 'reasoning.delta')).toBe('The PIN is [redacted]'.repeat(2));
    expect(seen.length).toBeLessThan(500);
  });

  test('returns malformed arguments, exact numbers and unknown tools as written, and can go on', async () => {
    const toolCalls = [
      { id: 'a', name: 'look', arguments: '{"q": oops' },
      { id: 'b', name: 'no such.tool', arguments: '{"id": 12345678901234567890}' },
    ];
    const { ask, model } = await runWithModel((_, index) => (index === 0 ? { toolCalls } : 'Sorry.'));
    const tools = [{ name: 'look', inputSchema: {} }];
    const { toolUses, conversation } = await ask({ tools });
    expect(toolUses).toEqual(toolCalls);
    const toolAnswers = toolUses.map(({ id, name }) => ({ id, name, text: 'not available', isError: true }));
    expect((await ask({ tools, conversation, say: { toolAnswers } })).text).toBe('Sorry.');
    expect(model.requests[1].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'tool']);
  });

  test.each([
    ['length', '', 'MODEL_OUT_OF_TOKENS'],
    ['content_filter', 'Well', 'MODEL_REFUSED'],
  ])('that ends for %s with the text "%s" fails with %s, and is paid for', async (reason, text, code) => {
    const { ask, run } = await runWithModel(() =>
      sse(chatCompletionsStream({ text }).join('').replace('"stop"', `"${reason}"`)),
    );
    expect((await failureOf(ask())).code).toBe(code);
    expect((await store.spending.total(run.runId)).totalTokens).toBe(15);
  });

  test('whose reply is over the size limit is refused', async () => {
    const { provider } = await closing(serveModel(() => 'x'.repeat(101)));
    const { ask } = await startRun({ providers: { provider }, limits: { max_value_bytes: 100 } });
    expect((await failureOf(ask())).message).toContain('limits.max_value_bytes');
  });
});

describe('a conversation', () => {
  const callsTool = ({ messages }) =>
    messages.at(-1).content.startsWith('use') ? { toolCalls: [{ id: 't', name: 'look' }] } : 'ok';
  const answered = { toolAnswers: [{ id: 't', name: 'look', text: 'seen' }] };
  const roles = ({ messages }) => messages.map(({ role }) => role).join(' ');

  test.each([
    [0, 'user assistant tool'],
    [2, 'assistant user assistant tool'],
    [3, 'assistant user assistant tool'],
    [4, 'user assistant tool assistant user assistant tool'],
  ])('limited to %i earlier messages sends: %s', async (maxHistoryMessages, sent) => {
    const { ask, model } = await runWithModel(callsTool);
    let conversation;
    for (const say of [{ user: 'use one' }, answered, { user: 'use two' }, answered])
      ({ conversation } = await ask({ conversation, say, maxHistoryMessages }));
    expect(roles(model.requests[3])).toBe(sent);
  });

  test('goes on after a tool call that was never answered', async () => {
    const { ask, model } = await runWithModel(callsTool);
    await ask({ conversation: (await ask({ say: { user: 'use it' } })).conversation });
    expect(roles(model.requests[1])).toBe('user assistant tool user');
  });

  test('is sent and stored without secrets', async () => {
    const answer = {
      text: 'it is 4821',
      reasoning: '4821?',
      toolCalls: [{ name: 'look', arguments: { pin: '4821' } }],
    };
    const { ask, model } = await runWithModel(() => answer);
    const { conversation } = await ask({ system: 'Know 4821', say: { user: 'PIN 4821' } });
    const [{ system, messages }] = await collect(store.turns.backwardsFrom(conversation));
    expect(messages).toMatchObject([{ text: 'PIN [redacted]' }, { text: 'it is [redacted]', native: {} }]);
    expect(JSON.stringify([system, messages, model.requests])).not.toContain('4821');
  });
});

describe('structured output', () => {
  test.each([
    ['```json\n{"score": 4}\n```', { text: '{"score": 4}' }],
    [
      'As [1] says {loosely}: {"score": 4.0, "why": "a } and ```"} Bye',
      { text: '{"score": 4.0, "why": "a } and ```"}' },
    ],
    ['{"score": "high"}', { schemaErrors: ['/score must be number'] }],
    ['Four.', { text: 'Four.', schemaErrors: ['the reply holds no valid JSON'] }],
    ['{"best": {"score": 4}, "oth', { schemaErrors: ['the reply holds no valid JSON'] }],
    ['{"score": 1} or {"score": 5}', { schemaErrors: [expect.stringContaining('more than one')] }],
  ])('reads %j as %j', async (text, read) => {
    const { ask } = await runWithModel(() => text);
    const reply = await ask({ outputSchema: SCHEMA });
    expect(reply).toMatchObject(read);
    expect(reply.schemaErrors).toEqual(read.schemaErrors);
  });

  test('is asked for in words where the server cannot enforce it', async () => {
    const { ask, model } = await runWithModel((request) => (request.response_format ? { status: 400 } : '{"score":1}'));
    expect((await ask({ outputSchema: SCHEMA })).text).toBe('{"score":1}');
    expect(model.requests[1].messages[0].content).toContain(JSON.stringify(SCHEMA));
  });

  test('with an unusable schema costs nothing', async () => {
    const { ask, model } = await runWithModel();
    expect((await failureOf(ask({ outputSchema: { type: 'objekt' } }))).code).toBe('INVALID_SCHEMA');
    expect(model.requests).toEqual([]);
  });

  test.each([
    [{ $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] }, [1], '/0 must be string'],
    [{ $id: 'same', prefixItems: [{ format: 'email' }] }, ['a'], '/0 must match format "email"'],
    [
      { $id: 'same', additionalProperties: false },
      { extra: 1 },
      'the value must NOT have additional properties: "extra"',
    ],
    [{ required: ['constructor'] }, {}, "the value must have required property 'constructor'"],
  ])('the schema %j refuses %j', async (schema, value, error) => {
    expect(await schemaErrors(schema, value)).toEqual([error]);
  });
});

describe('spending', () => {
  const prices = { 'test-model': { input: 1000, output: 0 } };

  test.each([{ maxTokens: 30 }, { maxCostUsd: 0.02 }])(
    "a parent's budget of %j stops its child's third call",
    async (cap) => {
      const parent = randomUUID();
      const child = runOf({ ancestors: [parent], budgets: [{ runId: parent, ...cap }] });
      const { ask, model } = await runWithModel(undefined, { prices }, child);
      await ask();
      await ask();
      expect(await failureOf(ask())).toMatchObject({ code: 'BUDGET_EXCEEDED', final: true });
      expect(model.requests).toHaveLength(2);
    },
  );

  test('a cost cap refuses a model with no price, at the start and at the call', async () => {
    const { ask, model } = await runWithModel(undefined, {}, runOf({ budgets: [{ runId: 'r', maxCostUsd: 1 }] }));
    expect(await failureOf(ask())).toMatchObject({ code: 'MODEL_UNPRICED', final: true });

    const config = configOf({ providers: { local: { ...model.provider, prices } } });
    const steps = [{ type: 'llm_call' }, { type: 'while', children: [{ type: 'evaluate', role: 'judge' }] }];
    const plan = {
      roles: [
        { id: 'judge', model: 'large' },
        { id: 'idle', model: 'small' },
      ],
      steps,
    };
    expect(unpricedModels(config, { ...plan, budget: { maxCostUsd: 1 } })).toEqual(['large']);
    expect(unpricedModels(config, plan)).toEqual([]);
  });

  test('is estimated where the server reports none', async () => {
    const frames = chatCompletionsStream({ text: 'word '.repeat(80) }).filter((frame) => !frame.includes('usage'));
    const { ask } = await runWithModel(() => sse(frames.join('')));
    expect((await ask()).usage.completionTokens).toBeGreaterThanOrEqual(100);
  });

  test('a call waits for the rate limit for longer than its timeout, unless it is stopped', async () => {
    const { provider, requests } = await closing(serveModel());
    const { ask } = await startRun({ providers: { slow: { ...provider, rate_limit: { requests_per_minute: 1 } } } });
    await ask();
    await expect(ask({ timeoutMs: 1 }, { signal: AbortSignal.timeout(100) })).rejects.toMatchObject({
      name: 'AbortError',
    });
    expect(requests).toHaveLength(1);
  });
});

describe('the choice of a model', () => {
  const providers = { a: { type: 'openai', model: 'a1' }, local: { type: 'google', model: 'b1' } };
  const config = configOf({ providers, scenarios: { summary: { provider: 'local', max_tokens: 9 } } });

  test.each([
    [{}, { providerName: 'a', model: 'a1' }],
    [
      { provider: 'local', model: 'b2' },
      { providerName: 'local', model: 'b2' },
    ],
    [{ scenario: 'summary' }, { providerName: 'local', model: 'b1', maxTokens: 9 }],
    [{ scenario: 'goal_judge' }, { providerName: 'a', model: 'a1' }],
  ])('%j gives %j', (wish, choice) => expect(chooseModel(config, wish)).toMatchObject(choice));

  test.each([
    [config, { provider: 'constructor' }, /configured: a, local/],
    [config, { scenario: 'poem' }, /no scenario 'poem'/],
    [configOf({}), {}, /OPENAI_API_KEY.*ANTHROPIC_API_KEY.*FERMATA_MODEL/],
    [configOf({ providers: { a: { type: 'openai' } } }), {}, /FERMATA_MODEL/],
  ])('says what is missing (%#)', (config, wish, words) => expect(() => chooseModel(config, wish)).toThrow(words));

  test('a key that is not set is named, and nothing is sent', async () => {
    const { ask, model } = await runWithModel(undefined, { type: 'anthropic' });
    expect(await failureOf(ask())).toMatchObject({
      final: true,
      message: expect.stringMatching(/'local'.*ANTHROPIC_API_KEY/),
    });
    expect(model.calls).toEqual([]);
  });

  test('the usual variables are enough', async () => {
    const model = await closing(serveModel());
    Object.assign(process.env, {
      OPENAI_BASE_URL: model.url,
      OPENAI_API_KEY: KEY,
      ANTHROPIC_API_KEY: 'other',
      FERMATA_MODEL: 'qwen3',
    });
    expect(await (await startRun({})).ask()).toMatchObject({ text: '<hello>', usage: { model: 'qwen3' } });
    expect(model.calls[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(chooseModel(configOf({}), { model: 'claude-sonnet-4-5' }).providerName).toBe('anthropic');
  });
});
