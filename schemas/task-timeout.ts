import type { RunArguments } from './run.js';

/** What a killed worker costs a run whose task it held. */
const USUAL_MS = 5000;
/** A task copies its run's values several times, and is repeated from the start if it is late. */
const EXTRA_MS_PER_MILLION_CHARACTERS = 3000;
const TEMPORALS_LONGEST_MS = 120_000;

/** The time that Temporal gives each workflow task of an execution with these arguments. */
export function taskTimeoutMs(args: RunArguments): number {
  const input = 'start' in args ? args.start.input.text : '';
  const snapshot = ('snapshot' in args && args.snapshot) || '';
  const millions = Math.floor((input.length + snapshot.length) / 1e6);
  return Math.min(USUAL_MS + millions * EXTRA_MS_PER_MILLION_CHARACTERS, TEMPORALS_LONGEST_MS);
}
