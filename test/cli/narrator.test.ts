import { expect, test } from '@jest/globals';
import { Narrator } from '../../cli/terminal/narrator.js';
import type { Screen } from '../../cli/terminal/screen.js';
import type { RunEvent } from '../../schemas/events.js';
import { virtual } from '../support/virtual.js';

test.each([
  ['one step', 'parameters: { max_concurrent_workers: 1, sub_step_type: delay }'],
  [
    'several steps',
    'parameters: { max_concurrent_workers: 1 }, children: [{ id: a, type: delay }, { id: b, type: delay }]',
  ],
])('progress counts the items of a fan-out that have %s each', async (_title, keys) => {
  const { events } = await virtual(`steps: [{ id: each, type: foreach, ${keys} }]`, { input: [1, 2, 3] });
  const shown: string[] = [];
  const show = (text: string) => void (text !== shown.at(-1) && shown.push(text));
  const narrator = new Narrator({ line: show, setStatus: show } as Screen);
  for (const event of events)
    narrator.tell({ ...event, at: new Date(event.atMs).toISOString() } as unknown as RunEvent);
  expect([...new Set(shown.flatMap((text) => /\d\/3/.exec(text)?.[0] ?? []))]).toEqual(['0/3', '1/3', '2/3', '3/3']);
  expect(shown.join('\n')).not.toMatch(/2\/3.*1\/3/s);
  expect(shown.at(-2)).toMatch(/each .*foreach · 3\/3/);
});
