// Temporal's server decides when a schedule fires, and has no call that previews one. So `serverTimeAfter` follows its
// calendar search, oddities included, and test/triggers/timetable.test.ts holds the two together.
import { type Cron, matches, matchesDate, parseCron } from './parse.js';
import { type Zone, zoneNamed } from './zone.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** Longer than any clock change, so that a search from this far back sees both copies of a repeated time. */
const LEAD = 3 * HOUR;

export interface Timetable {
  cron: Cron;
  zone: Zone;
  /** The zone that the server is given. */
  serverZone: Zone;
}

export function timetableOf({ cronExpression, timezone }: { cronExpression: string; timezone?: string }): Timetable {
  const cron = parseCron(cronExpression);
  const zone = zoneNamed(timezone);
  // East of Greenwich the server drops most of a repeated hour. A cron that only counts minutes is spared that in UTC.
  const isEveryDay = cron.days.some(({ ofMonth, ofWeek }) => ofMonth.length === 31 && ofWeek.length === 7);
  const isEveryHour = cron.hours.length === 24 && cron.months.length === 12 && isEveryDay;
  const isWholeHours = [Date.UTC(2026, 0), Date.UTC(2026, 6)].every((instant) => zone.wallAt(instant) % HOUR === 0);
  return { cron, zone, serverZone: isEveryHour && isWholeHours ? zoneNamed('UTC') : zone };
}

/** The times after `afterMs` at which a run starts. */
export function fireTimes(timetable: Timetable, afterMs: number, count: number): number[] {
  const times: number[] = [];
  for (const { atMs, isStray } of serverTimes(timetable, afterMs - LEAD)) {
    if (atMs > afterMs && !isStray) times.push(atMs);
    if (times.length === count) break;
  }
  return times;
}

/** A stray fire is one that a clock change makes the server add. A manual one is at a time that it did not plan. */
export function kindOfFire(timetable: Timetable, plannedAtMs: number): 'planned' | 'stray' | 'manual' {
  for (const { atMs, isStray } of serverTimes(timetable, plannedAtMs - LEAD)) {
    if (atMs === plannedAtMs) return isStray ? 'stray' : 'planned';
    if (atMs > plannedAtMs) break;
  }
  return 'manual';
}

/** The wall times in the year after `afterMs` that a cron with a fixed hour names, and that clocks jump over. */
export function skippedTimes({ cron, zone }: Timetable, afterMs: number): number[] {
  if (cron.hours.length === 24) return [];
  const skipped: number[] = [];
  for (let from = afterMs; from < afterMs + 366 * DAY; from += DAY) {
    if (zone.wallAt(from + DAY) - zone.wallAt(from) <= DAY) continue;
    for (let wall = floor(zone.wallAt(from), MINUTE); wall < zone.wallAt(from + DAY); wall += MINUTE)
      if (matches(cron, new Date(wall)) && zone.wallAt(zone.instantOf(wall)) !== wall) skipped.push(wall);
  }
  return skipped;
}

function* serverTimes({ cron, zone, serverZone }: Timetable, afterMs: number) {
  const seen = new Set<number>();
  for (let atMs = afterMs; ;) {
    atMs = Math.min(...cron.days.map((days) => serverTimeAfter({ ...cron, days: [days] }, serverZone, atMs)));
    if (atMs === Infinity) return;
    const wall = zone.wallAt(atMs);
    yield { atMs, isStray: !matches(cron, new Date(wall)) || (cron.hours.length < 24 && seen.has(wall)) };
    seen.add(wall);
  }
}

const floor = (ms: number, unit: number) => Math.floor(ms / unit) * unit;

/** The server looks no further. */
const END_OF_CALENDAR = Date.UTC(2101, 0);

function serverTimeAfter(cron: Cron, zone: Zone, afterMs: number): number {
  const wall = zone.wallAt(afterMs);
  let hour = floor(wall, HOUR);
  let fromMinute = Math.floor((wall - hour) / MINUTE) + 1;
  let shift = floor(zone.wallAt(afterMs - HOUR), HOUR) === hour ? HOUR : 0;
  while (hour < END_OF_CALENDAR) {
    const date = new Date(hour);
    const isOnDate = matchesDate(cron, date);
    const isInHour = isOnDate && cron.hours.includes(date.getUTCHours());
    const minute = cron.minutes.find((candidate) => candidate >= fromMinute);
    if (isInHour && minute !== undefined) {
      const atMs = zone.instantOf(hour + minute * MINUTE);
      if (floor(zone.wallAt(atMs), HOUR) === hour && atMs + shift > afterMs) return atMs + shift;
    }
    // An hour that lasts longer than an hour is gone through twice.
    const isUsedUp = isInHour && minute === undefined;
    const repeats = isUsedUp && shift === 0 && zone.instantOf(hour + HOUR) - zone.instantOf(hour) > HOUR;
    if (!repeats) hour = isOnDate ? hour + HOUR : floor(hour, DAY) + DAY;
    shift = repeats ? HOUR : 0;
    fromMinute = 0;
  }
  return Infinity;
}
