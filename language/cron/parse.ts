import { Refusal } from '../../schemas/refusal.js';

/** The values that each field allows, in rising order. Sunday is 0. */
export interface Cron {
  minutes: number[];
  hours: number[];
  months: number[];
  /** A date matches if any of these does. There are two when both day fields are given. */
  days: { ofMonth: number[]; ofWeek: number[] }[];
}

interface Field {
  name: string;
  min: number;
  max: number;
  names?: string[];
}

const MINUTE: Field = { name: 'minute', min: 0, max: 59 };
const HOUR: Field = { name: 'hour', min: 0, max: 23 };
const DAY: Field = { name: 'day of month', min: 1, max: 31 };
const MONTH: Field = {
  name: 'month',
  min: 1,
  max: 12,
  names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' '),
};
const WEEKDAY: Field = { name: 'day of week', min: 0, max: 7, names: 'sun mon tue wed thu fri sat'.split(' ') };
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

const invalid = (problem: string) => new Refusal('invalid', 'INVALID_CRON', `The cron expression ${problem}.`);

export function parseCron(expression: string): Cron {
  const fields = expression.toLowerCase().match(/\S+/g) ?? [];
  if (fields.length !== 5)
    throw invalid(`needs five fields (minute, hour, day of month, month, day of week), as in '30 6 * * 1-5'`);
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = fields;
  const ofMonth = valuesOf(DAY, day);
  const ofWeek = weekdaysOf(weekday);
  // As in Vixie cron, a day field that begins with a star narrows the other one, where any other adds to it.
  const days = [day, weekday].some((text) => /^[*?]/.test(text))
    ? [{ ofMonth, ofWeek }]
    : [
        { ofMonth, ofWeek: weekdaysOf('*') },
        { ofMonth: valuesOf(DAY, '*'), ofWeek },
      ];
  const months = valuesOf(MONTH, month);
  const longest = Math.max(...LONGEST_MONTHS.filter((_length, index) => months.includes(index + 1)));
  if (!days.some((choice) => Math.min(...choice.ofMonth) <= longest))
    throw invalid('never fires, since none of its months has such a day');
  return { minutes: valuesOf(MINUTE, minute), hours: valuesOf(HOUR, hour), months, days };
}

const rising = (values: number[]) => [...new Set(values)].sort((a, b) => a - b);
const weekdaysOf = (text: string) => rising(valuesOf(WEEKDAY, text).map((day) => day % 7));
const valuesOf = (field: Field, text: string) => rising(text.split(',').flatMap((part) => rangeOf(field, part)));

function rangeOf(field: Field, part: string): number[] {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part);
  if (!match) throw invalid(`has '${part}' in its ${field.name}. Write a value, a range like 1-5, or a step like */15`);
  const [, first, last, every] = match;
  const from = first === undefined ? field.min : valueOf(field, first);
  let to = first === undefined || every !== undefined ? field.max : from;
  if (last !== undefined) to = valueOf(field, last);
  if (field === WEEKDAY && to === 0 && from > 0) to = 7;
  if (to < from) throw invalid(`has the backward range '${part}' in its ${field.name}. Write it as two ranges`);
  const step = Number(every ?? 1);
  if (step < 1 || step > field.max)
    throw invalid(`has a step of ${every} in its ${field.name}, which takes steps from 1 to ${field.max}`);
  return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_unused, index) => from + index * step);
}

function valueOf({ name, min, max, names = [] }: Field, text: string): number {
  if (names.includes(text)) return min + names.indexOf(text);
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  const words = names.length > 0 ? ` or ${names[0]} to ${names.at(-1)}` : '';
  throw invalid(`has '${text}' in its ${name}, which takes ${min} to ${max}${words}`);
}

/** `wall` is a local time, written as if it were UTC. */
export function matchesDate({ months, days }: Cron, wall: Date): boolean {
  return (
    months.includes(wall.getUTCMonth() + 1) &&
    days.some(({ ofMonth, ofWeek }) => ofMonth.includes(wall.getUTCDate()) && ofWeek.includes(wall.getUTCDay()))
  );
}

export function matches(cron: Cron, wall: Date): boolean {
  return (
    matchesDate(cron, wall) && cron.hours.includes(wall.getUTCHours()) && cron.minutes.includes(wall.getUTCMinutes())
  );
}
