// What every back end of the store must do.
import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { DEFAULT_LIMITS } from '../../schemas/limits.js';
import type { Store } from '../../store/store.js';

export interface BackEnd {
  /** Each call opens another connection to the same data. */
  open(): Promise<Store>;
  /** Everything that is stored, database and blobs, as bytes. */
  dump(): Promise<Buffer>;
  blobBytes(): Promise<number>;
}

const plan = (name: string, description?: string) => ({
  name,
  description,
  roles: [],
  steps: [],
  reads: [],
  recordSteps: true,
});
const completed = (text = 'done') => ({ status: 'completed', output: { text }, sagaStatus: 'UNSPECIFIED' });
const halted = { status: 'failed', output: { text: '' }, sagaStatus: 'COMPENSATION_DEAD_LETTER' };
const event = (key: string, body: object = { type: 'run.redefined', workflow: key }) => ({ key, atMs: 1, ...body });
const waitStarted = (runId: string, waitId: string) =>
  event(`+${waitId}`, {
    type: 'wait.started',
    wait: { runId, waitId, stepId: 'ask', declaredId: 'ask', kind: 'human_input' },
  });

async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

export function describeStore(name: string, makeBackEnd: () => BackEnd) {
  describe(`the store on ${name}`, () => {
    let backEnd: BackEnd, store: Store, other: Store;
    let count = 0;
    beforeAll(async () => {
      backEnd = makeBackEnd();
      [store, other] = await Promise.all([backEnd.open(), backEnd.open()]);
    });
    afterAll(() => Promise.all([store.close(), other.close()]));

    function create({
      runId = `run-${++count}`,
      scope = 's',
      workflow = 'w',
      ancestors = [],
      input = '',
      request,
      fork,
      on = store,
    } = {}) {
      const run = { runId, scope, subject: 'ann', workflow, ancestors, budgets: [] };
      const start = {
        run,
        plan: plan('w'),
        input: { text: input },
        variables: {},
        limits: DEFAULT_LIMITS,
        searchable: false,
      };
      return on.runs.create({ documents: { start }, origin: { kind: 'api' }, startedAtMs: 1, request, fork });
    }

    test('events are numbered without gaps and kept once, whoever appends them', async () => {
      const { runId } = await create();
      const events = Array.from({ length: 3000 }, (_, index) => event(`k${index}`));
      await Promise.all([
        store.events.append(runId, [...events.slice(0, 2000), event('k0')]),
        other.events.append(runId, events.slice(1000)),
      ]);
      const stored = await all(store.events.read(runId));
      expect(stored.map(({ id }) => id)).toEqual(events.map((_, index) => index + 1));
      expect(new Set(stored.map(({ workflow }) => workflow)).size).toBe(3000);
      expect(await all(store.events.read(runId, 2999))).toHaveLength(1);
    });

    test.each([
      ['a NUL', 'a\u0000b'],
      ['a leading NUL', `\u0000${'0'.repeat(64)}`],
      ['two leading NULs', '\u0000\u0000'],
      ['a lone surrogate', '\ud800'],
      ['a long text with both', '\u0000\ud800'.repeat(10_000)],
    ])('keys and values may hold %s', async (_title, text) => {
      const { runId } = await create({ runId: `p:workflow_call:../é/${++count}`, input: text });
      const twice = [
        event(text.slice(0, 100), { type: 'emitted', payload: text, annotations: JSON.parse('{"__proto__":"x"}') }),
      ];
      await store.events.append(runId, twice);
      await store.events.append(runId, twice);
      const [stored, ...rest] = await all(store.events.read(runId));
      expect([stored.payload, Object.keys(stored.annotations), rest]).toEqual([text, ['__proto__'], []]);
      expect((await store.runs.startOf(runId)).input.text).toBe(text);
    });

    test('a message that its worker never ended is aborted once, when its step speaks again or ends', async () => {
      const { runId } = await create();
      const sent = [
        ['message.started', 'lost', 'a'],
        ['message.started', 'beside', 'b'],
        ['message.started', 'again', 'a'],
        ['message.ended', 'lost', 'a'],
        ['message.ended', 'again', 'a'],
        ['step.failed', undefined, 'a'],
        ['step.failed', undefined, 'b'],
      ].map(([type, messageId, executionId], index) => event(`k${index}`, { type, messageId, executionId }));
      for (const each of sent) await store.events.append(runId, [each]);
      const stored = await all(store.events.read(runId));
      expect(stored.map(({ type, messageId, executionId }) => `${type} ${messageId ?? executionId}`)).toEqual([
        'message.started lost',
        'message.started beside',
        'message.aborted lost',
        'message.started again',
        'message.ended again',
        'step.failed a',
        'message.aborted beside',
        'step.failed b',
      ]);
    });

    test('a value that grows at each pass takes a few times its last size, and every version reads back', async () => {
      const { runId } = await create();
      const before = await backEnd.blobBytes();
      const versions = new Map<string, Buffer>();
      for (let pass = 0, list = ''; pass < 60; pass++) {
        list += `"${randomBytes(10_000).toString('hex')}",`;
        const bytes = Buffer.from(`{"pass":${pass},"list":[${list}0]}`);
        versions.set(await store.blobs.put(runId, bytes), bytes);
      }
      // Whole, they would take thirty times the last.
      expect((await backEnd.blobBytes()) - before).toBeLessThan(6 * 60 * 20_000);
      for (const [hash, bytes] of versions) expect(bytes.equals(await other.blobs.get(runId, hash))).toBe(true);
    });

    test('a value does not lean on blobs that have been removed', async () => {
      const { runId } = await create();
      const first = randomBytes(100_000);
      const lost = await store.blobs.put(runId, first);
      await store.blobs.removeRun(runId);
      const second = Buffer.concat([first, Buffer.from('more')]);
      expect(second.equals(await store.blobs.get(runId, await store.blobs.put(runId, second)))).toBe(true);
      await expect(store.blobs.get(runId, lost)).rejects.toMatchObject({ code: 'STORED_VALUE_LOST' });
    });

    test('a long text is stored once in a run, wherever it occurs', async () => {
      const text = randomBytes(50_000).toString('hex');
      const before = await backEnd.blobBytes();
      const run = await create({ input: text });
      await store.events.append(
        run.runId,
        Array.from({ length: 100 }, (_, n) => event(`${n}`, { type: 'emitted', payload: text })),
      );
      await store.turns.add(run.runId, { messages: [{ role: 'user', text }] });
      await store.lifecycle.finish(run, completed(text));
      expect((await backEnd.blobBytes()) - before).toBe(text.length + 2);
      const stored = await all(store.events.read(run.runId));
      expect(stored.filter(({ payload, output }) => (payload ?? output) === text)).toHaveLength(101);
    });

    test('a wait shows in its run and every ancestor until it ends', async () => {
      const root = await create({ scope: 'waits' });
      const child = await create({ scope: 'waits', ancestors: [root.runId] });
      const listed = async (status) => (await store.runs.list('waits', { status, limit: 9 })).map(({ runId }) => runId);
      await store.events.append(child.runId, [waitStarted(child.runId, 'w1'), waitStarted(child.runId, 'w2')]);
      await store.events.append(child.runId, [
        event('-w1', { type: 'wait.ended', waitId: 'w1' }),
        waitStarted(child.runId, 'w1'),
      ]);
      expect(await store.waits.pending(root.runId)).toMatchObject([{ runId: child.runId, waitId: 'w2' }]);
      expect([await listed('waiting'), await listed('running')]).toEqual([[root.runId], []]);

      await store.waits.setAnswered(child.runId, 'w2', true);
      expect(await store.waits.isSettled(root.runId)).toBe(false);
      await store.events.append(child.runId, [event('no', { type: 'signal.rejected' })]);
      expect(await store.waits.isSettled(root.runId)).toBe(true);

      await store.lifecycle.finish(child, completed());
      expect([await listed('waiting'), await listed('running')]).toEqual([[], [root.runId]]);
      expect([await store.waits.isSettled(child.runId), await store.waits.isSettled(root.runId)]).toEqual([
        true,
        false,
      ]);
    });

    test('the first outcome stands, and nothing follows it until a dead letter is reopened once', async () => {
      const run = await create();
      const types = async () => (await all(store.events.read(run.runId))).map(({ type }) => type);
      await store.lifecycle.finish(run, halted);
      await other.lifecycle.finish(run, completed());
      await store.events.append(run.runId, [event('late')]);
      expect(await types()).toEqual(['run.failed']);

      await store.lifecycle.confirmClose(run.runId);
      const ended = await store.runs.find(run.runId);
      const reopened = (
        await Promise.all([store, other].map(({ lifecycle }) => lifecycle.reopen(ended, 'first')))
      ).filter(Boolean);
      expect(reopened).toMatchObject([{ status: 'running', sagaStatus: 'COMPENSATING' }]);
      await store.lifecycle.finish(run, completed('from a stale record'));
      await store.events.append(run.runId, [event('again')]);
      await store.lifecycle.finish(reopened[0], halted);
      expect(await types()).toEqual(['saga.changed', 'run.redefined', 'run.failed']);
    });

    test('released values are no longer shown', async () => {
      const { runId } = await create();
      await store.events.append(runId, [
        event('1', {
          type: 'step.started',
          executionId: 'a',
          inputValueId: 0,
          input: 'kept',
          parameters: { value: 'gone' },
        }),
        event('2', {
          type: 'step.completed',
          executionId: 'a',
          outputValueId: 7,
          output: 'gone',
          assigned: { variable: 'v', value: 'gone' },
        }),
        event('3', { type: 'step.started', executionId: 'b', inputValueId: 7, input: 'gone' }),
        event('4', { type: 'step.completed', executionId: 'b', outputValueId: 8, output: 'kept' }),
        event('5', { type: 'values.released', valueIds: [7] }),
      ]);
      expect(JSON.stringify(await all(store.events.read(runId))).match(/kept|gone/g)).toEqual(['kept', 'kept']);
    });

    test('an idempotency key gives one run in each scope, and is freed by a withdrawn start', async () => {
      const request = { key: 'k', digest: 'd' };
      const [first, second, foreign] = await Promise.all([
        create({ request }),
        create({ request, on: other }),
        create({ request, scope: 'other' }),
      ]);
      expect(second.runId).toBe(first.runId);
      expect(foreign.runId).not.toBe(first.runId);
      await store.lifecycle.withdraw(first.runId);
      expect(await store.runs.find(first.runId)).toBeUndefined();
      await expect(store.events.append(first.runId, [event('a')])).rejects.toThrow('refused');
      expect((await create({ request })).runId).not.toBe(first.runId);
    });

    test('runs that started together are listed in pages without gap or repeat', async () => {
      for (const runId of ['page-a', 'page-b', 'page-c']) await create({ runId, scope: 'pages' });
      const first = await store.runs.list('pages', { limit: 2 });
      const second = await store.runs.list('pages', { limit: 2, before: first[1] });
      expect([...first, ...second].map(({ runId }) => runId)).toEqual(['page-c', 'page-b', 'page-a']);
    });

    test('turns are read backwards, also into the run that a fork came from', async () => {
      const first = await store.turns.add('source', { system: 's'.repeat(9000), messages: [] });
      const second = await store.turns.add('fork', { previousId: first, messages: [{ role: 'user', text: 'hi' }] });
      expect(await all(store.turns.backwardsFrom(second))).toMatchObject([
        { id: second },
        { id: first, system: 's'.repeat(9000) },
      ]);
    });

    test('a call is paid for once, by its run and the ancestors', async () => {
      const usage = { promptTokens: 10, completionTokens: 5, totalTokens: 15, costUsd: 0.25 };
      await Promise.all([store, other].map(({ spending }) => spending.add('c1', ['kid', 'root'], usage)));
      await store.spending.add('c2', ['root'], usage);
      expect(await store.spending.total('kid')).toEqual(usage);
      expect(await store.spending.total('root')).toMatchObject({ totalTokens: 30, costUsd: 0.5 });
    });

    test('rate-limit slots and lease generations are never given out twice', async () => {
      const HOUR_MS = 3_600_000;
      const stores = [store, other, store, other];
      const waits = await Promise.all(stores.map(({ rateLimits }) => rateLimits.reserve('p', HOUR_MS)));
      expect(waits.map((ms) => Math.round(ms / HOUR_MS)).sort()).toEqual([0, 1, 2, 3]);
      expect((await Promise.all(stores.map(({ leases }) => leases.nextGeneration('l')))).sort()).toEqual([1, 2, 3, 4]);
    });

    test('a secret is encrypted, and lasts only as long as its run', async () => {
      const run = await create();
      const refs = await Promise.all([store, other].map(({ secrets }) => secrets.put(run.runId, 'hunter2-é')));
      expect(await other.secrets.ofRuns([run.runId])).toEqual(new Map(refs.map((ref) => [ref, 'hunter2-é'])));
      const dump = await backEnd.dump();
      expect([dump.includes(refs[0]), dump.includes('hunter2')]).toEqual([true, false]);
      await store.lifecycle.finish(run, completed());
      await store.secrets.put(run.runId, 'late');
      expect((await store.secrets.ofRuns([run.runId])).size).toBe(0);
    });

    const saveOf = (name, yaml) => {
      const definition = { yaml, plan: plan(name), children: [] };
      return { name, definition, status: 'active', author: 'ann', summary: yaml, calls: [] };
    };

    test('a name resolves privately before the commons, and old revisions stay', async () => {
      const publish = async (world, yaml) => (await store.catalog.publish(world, [saveOf('Digest', yaml)]))[0].entry;
      const resolve = async (scope, subject) => (await store.catalog.resolve({ scope, subject }, ' digest '))?.summary;
      const old = await publish({ scope: 's' }, 'old');
      await publish({ scope: 's' }, 'shared');
      await publish({ scope: 's', owner: 'ann' }, 'private');
      expect([await resolve('s', 'ann'), await resolve('s', 'bob'), await resolve('t', 'ann')]).toEqual([
        'private',
        'shared',
        undefined,
      ]);
      expect((await store.catalog.revision(old.id, old.revisionId)).yaml).toBe('old');
      expect((await store.catalog.history(old.id)).map(({ number }) => number)).toEqual([2, 1]);
    });

    test('of two saves of one new name one wins, and the rest of the losing batch is not kept', async () => {
      const attempt = (through, extra) =>
        through.catalog.publish({ scope: 'race' }, [saveOf(extra, ''), { ...saveOf('prize', extra), target: 'new' }]);
      const results = await Promise.allSettled([attempt(store, 'a'), attempt(other, 'b')]);
      expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['WORKFLOW_NAME_TAKEN', undefined]);
      const [extra, prize, ...rest] = await store.catalog.list({ scope: 'race' });
      expect([prize.summary, rest]).toEqual([extra.name, []]);
    });

    test('of two saves that together close a cycle, one is kept', async () => {
      const attempt = (through, name, called) =>
        through.catalog.publish({ scope: 'ring' }, [{ ...saveOf(name, ''), calls: [called] }]);
      const results = await Promise.allSettled([attempt(store, 'a', 'b'), attempt(other, 'b', 'a')]);
      expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['WORKFLOW_CYCLE', undefined]);
      expect(await store.catalog.list({ scope: 'ring' })).toHaveLength(1);
    });

    test('a key longer than an index holds is kept once, and NUL in a name is only a character', async () => {
      const { runId } = await create({ scope: 'a\u0000b\uffff0' });
      const long = randomBytes(6000).toString('hex');
      await store.events.append(runId, [waitStarted(runId, long)]);
      await other.events.append(runId, [waitStarted(runId, long)]);
      expect(await store.waits.pending(runId)).toHaveLength(1);
      await store.events.append(runId, [event('-', { type: 'wait.ended', waitId: long })]);
      expect([await store.waits.pending(runId), (await store.runs.find(runId)).lastEventId]).toEqual([[], 2]);
      expect(await store.runs.list('a\u0000b\uffff0', { limit: 5 })).toHaveLength(1);
      expect(await store.runs.list('a\u0000c', { limit: 5 })).toEqual([]);
    });

    test('a very long workflow name is listed, and a very large event id finds nothing', async () => {
      const workflow = randomBytes(6000).toString('hex');
      const { runId } = await create({ workflow });
      expect(await store.runs.list('s', { workflow, limit: 5 })).toMatchObject([{ runId }]);
      expect(await all(store.events.read(runId, 10 ** 14))).toEqual([]);
    });

    test('retention removes whole families that have ended, and spares what is still needed', async () => {
      async function end(run, outcome = completed(`${run.runId} `.repeat(2000))) {
        await store.lifecycle.finish(run, outcome);
        await store.lifecycle.confirmClose(run.runId);
        return run;
      }
      const forkOf = ({ runId }) => create({ fork: { sourceRunId: runId } });
      const [parent, busyParent, source] = [
        await end(await create()),
        await end(await create()),
        await end(await create()),
      ];
      const child = await end(await create({ ancestors: [parent.runId] }));
      const busyChild = await create({ ancestors: [busyParent.runId] });
      const [fork, deadLetter] = [await forkOf(source), await end(await create(), halted)];
      const hash = await store.blobs.put(child.runId, Buffer.from('value'));
      const turn = await store.turns.add(child.runId, { messages: [] });
      await store.spending.add('old call', [child.runId], {
        promptTokens: 1,
        completionTokens: 1,
        totalTokens: 2,
        costUsd: 0,
      });
      const runs = [parent, child, busyParent, busyChild, source, fork, deadLetter];
      const kept = async () => {
        const found = await Promise.all(runs.map(({ runId }) => store.runs.find(runId)));
        return runs.filter((_, index) => found[index]);
      };

      await store.retention.sweep(Date.now() - 3_600_000);
      expect(await kept()).toEqual(runs);
      await Promise.all([store, other].map(({ retention }) => retention.sweep(Date.now() + 1)));
      expect(await kept()).toEqual([busyParent, busyChild, source, fork, deadLetter]);
      await expect(store.blobs.get(child.runId, hash)).rejects.toThrow();
      await expect(all(store.turns.backwardsFrom(turn))).rejects.toThrow();
      expect([
        await all(store.events.read(child.runId)),
        (await store.spending.total(child.runId)).totalTokens,
      ]).toEqual([[], 0]);

      await Promise.all([end(fork), end(busyChild)]);
      await store.retention.sweep(Date.now() + 1);
      expect(await kept()).toEqual([deadLetter]);

      // Were the fork to go first, the rollback could be resumed and undo what the fork built on.
      const before = (await store.census.now()).deadLetters;
      const successor = await end(await forkOf(deadLetter));
      const latest = await forkOf(deadLetter);
      runs.push(successor, latest);
      expect((await store.census.now()).deadLetters).toBe(before - 1);
      await store.retention.sweep(Date.now() + 1);
      expect(await kept()).toEqual([deadLetter, successor, latest]);
      await end(latest);
      await store.retention.sweep(Date.now() + 1);
      expect(await kept()).toEqual([]);
    });

    test("events that are gathered from several runs are stored although one run's are refused", async () => {
      const [sound, refused] = [await create(), await create()];
      await store.lifecycle.withdraw(refused.runId);
      const writes = [sound, refused].map(({ runId }) => store.events.appendSoon(runId, [event('a')]));
      expect((await Promise.allSettled(writes)).map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
      expect(await all(store.events.read(sound.runId))).toHaveLength(1);
    });

    test('a run is stored whole only while it has no events, and takes none after that', async () => {
      const whole = { events: [event('a'), event('b')], outcome: completed(), storedWholeBy: 'execution' };
      const [untouched, begun] = [await create(), await create()];
      await other.events.append(begun.runId, [event('a')]);
      expect(await store.lifecycle.storeWhole(begun, whole)).toBeUndefined();
      expect(await store.runs.find(begun.runId)).toMatchObject({ status: 'running', lastEventId: 1 });

      expect(await store.lifecycle.storeWhole(untouched, whole)).toMatchObject({ status: 'completed', lastEventId: 3 });
      expect(await other.events.append(untouched.runId, [event('c')])).toBe(false);
      expect(await other.lifecycle.storeWhole(untouched, { ...whole, outcome: completed('other') })).toBeUndefined();
      expect(await store.runs.document(untouched.runId, 'output')).toEqual({ text: 'done' });
    });

    describe('a claim on a call', () => {
      const MINUTE = 60_000;
      const claims = async () => {
        const run = await create();
        const [first, second] = [1, 2].map((attempt) => ({ id: `${run.runId}/1`, runId: run.runId, attempt }));
        return { run, first, second };
      };

      test('goes to one of the attempts that ask together, and the other gets its result', async () => {
        const { first, second } = await claims();
        const standings = await Promise.all([
          store.callClaims.take(first, MINUTE),
          other.callClaims.take(second, MINUTE),
        ]);
        expect(standings).toEqual(expect.arrayContaining(['taken', { lapsesAtMs: expect.any(Number) }]));
        const [holder, waiter] = standings[0] === 'taken' ? [first, second] : [second, first];
        const result = { text: 'long '.repeat(5000) };
        await store.callClaims.settle(holder, result);
        expect(await other.callClaims.take(waiter, 0)).toEqual({ result });
      });

      test('passes on once its holder is silent, who can then neither settle nor release it', async () => {
        const { first, second } = await claims();
        await store.callClaims.take(first, MINUTE);
        expect(await other.callClaims.take(second, 0)).toBe('taken');
        await store.callClaims.settle(first, 'late');
        await store.callClaims.release(first);
        expect(await store.callClaims.take(first, MINUTE)).toEqual({ lapsesAtMs: expect.any(Number) });
        await other.callClaims.release(second);
        expect(await store.callClaims.take(first, MINUTE)).toBe('taken');
      });

      test('is renewed only by its holder, and another is told that it has lost it', async () => {
        const [{ first, second }, kept] = [await claims(), await claims()];
        for (const claim of [first, kept.first]) await store.callClaims.take(claim, MINUTE);
        await other.callClaims.take(second, 0);
        const before = await store.callClaims.take(first, MINUTE);
        expect(await store.callClaims.renew([first, kept.first])).toEqual([first]);
        expect(await store.callClaims.take(first, MINUTE)).toEqual(before);
      });

      test('is free again if its result cannot be read', async () => {
        const { run, first, second } = await claims();
        await store.callClaims.take(first, MINUTE);
        await store.callClaims.settle(first, 'long '.repeat(5000));
        await store.blobs.removeRun(run.runId);
        expect(await other.callClaims.take(second, MINUTE)).toBe('taken');
      });

      test('is dropped when its run ends', async () => {
        const { run, first, second } = await claims();
        await store.callClaims.take(first, MINUTE);
        await store.callClaims.settle(first, 'a reply');
        await store.lifecycle.finish(run, completed());
        expect(await store.callClaims.take(second, MINUTE)).toBe('taken');
      });
    });

    test('a reader is woken to see what another connection appends', async () => {
      const { runId } = await create();
      const watch = store.changes.watch(runId, async () => (await store.runs.find(runId)).lastEventId);
      const before = await watch.next();
      await other.events.append(runId, [event('a')]);
      expect([before.value, (await watch.next()).value]).toEqual([0, 1]);
      await watch.return();
    });
  });
}
