import { expect, test } from '@jest/globals';
import { deliverNotice } from '../../integrations/delivery.js';
import { closingAfterEach, configOf, failureOf, isolateEnvironment, runOf } from '../support/model-calls.js';
import { serve } from '../support/servers.js';

isolateEnvironment();
const closing = closingAfterEach();
const run = runOf({ runId: 'r1', url: 'http://127.0.0.1:8080/runs/r1' });
const message = (spec) => ({ kind: 'message', interaction: JSON.stringify(spec) });

async function targetOf(type, handler?, settings = {}) {
  const server = await closing(serve(handler));
  process.env.HOOK = `${server.url}/hook/s3cret`;
  process.env.HOOK_AUTH = 'Bearer t0ken';
  const target = { type, url: 'env:HOOK', headers: { Authorization: 'env:HOOK_AUTH' } };
  const config = configOf({ delivery_targets: { managers: target }, ...settings });
  const send = (notice, name = 'managers', idempotencyKey = 'key-1') =>
    deliverNotice(config, name, notice, { run, stepId: 'tell', idempotencyKey });
  return { ...server, send, body: () => JSON.parse(server.calls[0].body) };
}

test('an http target gets the notice as JSON, under the idempotency key', async () => {
  const target = await targetOf('http');
  await target.send(message({ title: 'Hi', actions: [{ id: 'ok' }] }), 'managers', 'für\n1');
  expect(target.calls[0].headers).toMatchObject({ 'idempotency-key': 'f%C3%BCr%0A1', authorization: 'Bearer t0ken' });
  expect(target.body()).toEqual({
    kind: 'message',
    runId: 'r1',
    workflow: 'refund',
    stepId: 'tell',
    url: run.url,
    interaction: { title: 'Hi', actions: [{ id: 'ok' }] },
  });
});

test.each([
  [
    'a message',
    message({
      title: 'Refund',
      body: 'Done',
      fields: [{ label: 'Sum', value: 250 }],
      cards: [{ title: 'A', text: 'b' }],
    }),
    'Refund\nDone\nSum: 250\nA\nb',
  ],
  [
    'a template',
    { kind: 'message', template: '{"template_id":"paid","template_variable":{"to":"Al"}}' },
    'paid\nto: Al',
  ],
  [
    'a question',
    { kind: 'question', wait: { kind: 'human_approval', prompt: 'Pay?', content: '250' } },
    'refund is waiting for an approval\nPay?\n250',
  ],
  ['a failure', { kind: 'failure', error: { code: 'TIMEOUT', message: 'slow' } }, 'refund failed\nTIMEOUT: slow'],
])('Slack shows %s with a link to the run', async (_, notice, text) => {
  const target = await targetOf('slack');
  await target.send(notice);
  const { blocks } = target.body();
  expect(target.body().text).toBe(text);
  expect(
    blocks
      .slice(0, -1)
      .map((block) => block.text.text)
      .join('\n'),
  ).toBe(text);
  expect(blocks.at(-1).elements.at(-1)).toEqual({ type: 'mrkdwn', text: `<${run.url}|Open the run>` });
});

test('a question on Slack links to the inbox', async () => {
  const target = await targetOf('slack', undefined, { public_url: 'https://flows.example/ops/' });
  await target.send({ kind: 'question', wait: { kind: 'human_approval', prompt: 'Pay?' } });
  expect(target.body().blocks.at(-1).elements.at(-1).text).toBe(
    `<https://flows.example/ops/inbox?run=r1|Answer in the inbox> · <${run.url}|Open the run>`,
  );
});

test("run data cannot mention anyone on Slack, and fits Slack's limits", async () => {
  const target = await targetOf('slack');
  const cards = Array.from({ length: 80 }, () => ({ title: 'card' }));
  await target.send(message({ title: '<!channel> & co', body: `a${'<'.repeat(5000)}`, cards }));
  const { blocks } = target.body();
  expect(blocks[0].text).toMatchObject({ type: 'plain_text', text: '&lt;!channel&gt; &amp; co' });
  expect(blocks[1].text.text).toMatch(/^a(&lt;){749}…$/);
  expect(blocks.length).toBeLessThanOrEqual(50);
});

test.each([
  [
    { status: 429, headers: { 'retry-after': '2' } },
    { transient: true, retryAfterMs: 2000 },
  ],
  [{ status: 503 }, { transient: true }],
  [{ status: 404, body: 'Cannot POST /hook/s3cret' }, { final: true }],
  [{ status: 307, headers: { location: '/elsewhere' } }, { final: true }],
])('the reply %j fails as %j, without the URL', async (reply, traits) => {
  const target = await targetOf('http', () => reply);
  const failure = await failureOf(target.send(message({})));
  expect(failure).toMatchObject({ ...traits, message: expect.stringContaining(`'managers' answered ${reply.status}`) });
  expect(failure.message).not.toMatch(/s3cret|127/);
  expect(target.calls).toHaveLength(1);
});

test('a target that drops the connection is worth another try', async () => {
  const target = await targetOf('slack', () => Promise.reject(new Error('drop')));
  const failure = await failureOf(target.send(message({})));
  expect(failure.transient).toBe(true);
  expect(failure.message).not.toMatch(/s3cret|127/);
});

test('an unknown target, a spec that is no object and a malformed URL send nothing', async () => {
  const target = await targetOf('http');
  expect((await failureOf(target.send(message({}), 'manager'))).message).toContain("Did you mean 'managers'?");
  expect((await failureOf(target.send(message([])))).message).toContain('not a JSON object');
  process.env.HOOK = 'hooks/s3cret';
  expect((await failureOf(target.send(message({})))).message).toMatch(/^delivery target 'managers' needs an http/);
  expect(target.calls).toEqual([]);
});
