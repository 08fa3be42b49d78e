import { Refusal } from '../../schemas/refusal.js';
import { didYouMean } from '../../schemas/suggest.js';

/** A wall time is what a zone's clocks show, in milliseconds as if that were UTC. */
export interface Zone {
  /** Spelled as the time zone database has it. */
  name: string;
  wallAt(instantMs: number): number;
  /** A repeated or skipped wall time resolves as in Go, which Temporal's server is written in. */
  instantOf(wallMs: number): number;
}

export function zoneNamed(name = 'UTC', code = 'INVALID_TIMEZONE'): Zone {
  const format = formatIn(name);
  if (!format) {
    const hint = didYouMean(name, Intl.supportedValuesOf('timeZone')) ?? 'Give an IANA name, such as Europe/Oslo.';
    throw new Refusal('invalid', code, `There is no time zone '${name}'. ${hint}`);
  }
  const offsetAt = (instantMs: number) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(instantMs)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  };
  return {
    name: format.resolvedOptions().timeZone,
    wallAt: (instantMs) => instantMs + offsetAt(instantMs),
    instantOf: (wallMs) => wallMs - offsetAt(wallMs - offsetAt(wallMs)),
  };
}

function formatIn(timeZone: string): Intl.DateTimeFormat | undefined {
  // Newer versions of Node take offsets like +01:00, which Temporal does not.
  if (!/^[a-z]/i.test(timeZone)) return undefined;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
}

/** As yyyy-MM-dd. */
export const localDate = (zone: Zone, instantMs: number) => new Date(zone.wallAt(instantMs)).toISOString().slice(0, 10);
