import type { documentStepSchema } from '../../schemas/document.js';
import type { ErrorPolicy, RetryPolicy } from '../../schemas/plan.js';
import { DAY_MS, LONGEST_WAIT_MS } from '../../schemas/steps/step-schema.js';
import { excerpt } from '../text.js';
import { placeOf, type Owner } from './draft.js';
import { defined, type Fields } from './fields.js';
import type { Place, Report } from './report.js';
import { nodeAt, textOf, toParameterValue } from './tree.js';

type StepFields = Fields<typeof documentStepSchema>;

export const WAITING_TYPES = ['wait_signal', 'human_input', 'secure_input', 'human_approval'];

export function clamp(value: number, [min, max]: readonly [number, number], place: Place, report: Report): number {
  const clamped = Math.min(max, Math.max(min, value));
  if (clamped !== value) {
    const hint = `Write a value of ${value < min ? `at least ${min}` : `at most ${max}`}.`;
    report.add('clamped_value', place, `'${place.field}' is out of range, so ${value} counts as ${clamped}`, hint);
  }
  return clamped;
}

/** One of `choices`, in any case. For anything else, a warning and the first. */
export function choose<T extends string>(text: string | undefined, choices: [T, ...T[]], place: Place, report: Report) {
  const chosen = choices.find((choice) => choice === text?.toLowerCase());
  if (text && chosen === undefined) {
    const hint = report.suggest(text, choices) ?? `Write ${choices.join(' or ')}.`;
    report.add('ignored_value', place, `'${place.field}' has no value ${excerpt(text)}`, hint);
  }
  return chosen ?? choices[0];
}

export function readRetry({ retry }: StepFields, owner: Owner, report: Report): RetryPolicy | undefined {
  const place = (key: string) => placeOf(owner, 'retry', key);
  return (
    retry && {
      maxAttempts: clamp(retry.max_attempts ?? 3, [1, 10], place('max_attempts'), report),
      backoff: choose(retry.backoff, ['fixed', 'exponential'], place('backoff'), report),
      delayMs: clamp(retry.delay_ms ?? 1000, [0, 60_000], place('delay_ms'), report),
    }
  );
}

export function readErrorPolicy({ on_error }: StepFields, owner: Owner, report: Report): ErrorPolicy | undefined {
  if (on_error === undefined) return undefined;
  const place = (key: string) => placeOf(owner, 'on_error', key);
  const strategy = choose(on_error.strategy, ['fail', 'skip', 'fallback'], place('strategy'), report);
  const needs = { fallback_step: 'fallback', fallback: 'fallback', default_output: 'skip' };
  for (const [key, needed] of Object.entries(needs)) {
    if (key in on_error && strategy !== needed) {
      const message = `'${key}' does nothing unless the strategy is '${needed}'`;
      report.add('ignored_key', place(key), message, `Write 'strategy: ${needed}'.`);
    }
  }
  if (strategy === 'skip') {
    const output = nodeAt(owner.node, 'on_error', 'default_output');
    return defined({ strategy, defaultOutput: output && textOf(toParameterValue(output)) });
  }
  if (strategy === 'fail') return undefined;
  const step = on_error.fallback_step || on_error.fallback;
  if (step) return { strategy, step };
  report.add('missing_target', place('strategy'), 'There is no step to fall back to', "Add 'fallback_step'.");
  return undefined;
}

export function readTimeoutMs({ timeout_ms }: StepFields, type: string, owner: Owner, report: Report) {
  if (timeout_ms === undefined || timeout_ms <= 0) return undefined;
  const place = placeOf(owner, 'timeout_ms');
  const [longestMs, inWords] = WAITING_TYPES.includes(type) ? [LONGEST_WAIT_MS, '366 days'] : [DAY_MS, '24 hours'];
  if (timeout_ms <= longestMs) return clamp(timeout_ms, [100, longestMs], place, report);
  report.add('duration_too_long', place, `'timeout_ms' may be at most ${longestMs} (${inWords}) on this step`);
  return undefined;
}
