import { toJson } from '../../language/cel/data.js';
import type { Data } from '../../schemas/v2/data.js';
import { checkSize } from '../dispatch.js';
import type { Effects } from '../effects.js';
import { cancelled, fail, type Value } from '../outcome.js';
import { runSteps } from './blocks.js';
import { defineV2 } from './define.js';
import type { Keys } from './keys.js';
import { contentOf, dataOf, give } from './values.js';

interface Loop {
  index: number;
  state: Omit<Value, 'id'>;
  /** The JSON of the items so far, without its brackets, so that a pass only appends. */
  collected: string;
  nextPassAtMs?: number;
}

export const repeat = defineV2('repeat', {
  holdsSteps: true,
  read: (step, keys) => ({
    max: keys.count('max', step.max),
    initial: keys.value('with', step.with) ?? null,
    everyMs: keys.duration('every', step.every),
  }),
  async run({ max, initial, everyMs }, { step, effects }) {
    const { state, host, frame, ref } = effects;
    const loop = effects.remember<Loop>('loop', () => ({ index: 0, state: contentOf(state, initial), collected: '' }));
    for (;;) {
      if (loop.nextPassAtMs !== undefined) await effects.pauseUntil(loop.nextPassAtMs);
      loop.nextPassAtMs = undefined;
      const names = { state: loop.state, index: contentOf(state, loop.index), collected: collectedIn(loop) };
      const { settled, keys } = await runSteps(effects, step.steps, {
        part: `iter_${loop.index}`,
        repeats: true,
        names,
      });
      if (!settled.ok) return settled;
      if (step.collect) collect(effects, loop, keys, keys.list('collect', step.collect));

      const isDone = step.until !== undefined && keys.holds(step.until);
      if (isDone || loop.index + 1 >= max) {
        // Without `until`, `max` is simply the number of passes.
        const exhausted = !isDone && step.until !== undefined;
        if (exhausted && step.onMax !== 'continue')
          return fail('LOOP_LIMIT', `'${ref.stepId}' made its ${max} passes, and 'until' was still false`);
        if (!isDone && step.next && step.output) rebind(keys, 'state', contentOf(state, keys.peek(step.next)));
        const value = step.output
          ? keys.peek(step.output)
          : dataOf(frame.run, step.collect ? collectedIn(loop) : settled.output);
        const reported = new Map<string, Data>().set('value', value).set('exhausted', exhausted);
        return give(state, step.onMax === 'continue' ? reported : value);
      }

      if (step.next) loop.state = contentOf(state, keys.peek(step.next));
      loop.index += 1;
      loop.nextPassAtMs = everyMs === undefined ? undefined : host.now() + everyMs;
      // A pass may hold no step at all.
      host.spend(1);
      await host.pause();
      if (effects.isCancelled()) return cancelled();
    }
  },
});

const collectedIn = ({ collected }: Loop) => ({ text: `[${collected}]`, json: true }) as const;

function collect({ state }: Effects, loop: Loop, keys: Keys, items: readonly Data[]): void {
  if (items.length === 0) return;
  loop.collected += `${loop.collected && ','}${toJson(items).slice(1, -1)}`;
  // Counting bytes would read all of it at every pass. The step's value is measured exactly.
  if (loop.collected.length > state.start.limits.max_value_bytes) checkSize(state, loop.collected, "'collected'");
  rebind(keys, 'collected', collectedIn(loop));
}

/** For the keys that are read after the pass's steps. */
function rebind({ frame }: Keys, name: string, value: Omit<Value, 'id'>): void {
  frame.variables[0].values.set(name, { ...value, id: 0 });
}
