const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const ZONE_HOURS = new Map(
  Object.entries({
    z: 0,
    ut: 0,
    utc: 0,
    gmt: 0,
    est: -5,
    edt: -4,
    cst: -6,
    cdt: -5,
    mst: -7,
    mdt: -6,
    pst: -8,
    pdt: -7,
  }),
);

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /;
const DATES = [
  /^(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)/,
  /^(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4}|\d\d)/,
  /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})/,
];
const TIME = /^(?:[t ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?: ?([ap]m))?)? ?(.*)$/;
const MAX_LENGTH = 100;

/**
 * Reads an ISO 8601, RFC 822 or `March 9, 2026` date as UTC text of fixed width, which sorts as time does.
 * `Date.parse` would read a time with no zone in the machine's own, and finds dates in text like `item 1`.
 */
export function readInstant(source: string): string | undefined {
  if (source.length > MAX_LENGTH) return undefined;
  const text = source.trim().toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '');
  const date = DATES.map((format) => format.exec(text)).find(Boolean);
  if (!date) return undefined;
  const { year = '', month = '', day = '' } = date.groups ?? {};
  const [, hour = '0', minute = '00', second = '00', fraction = '', half, zone = ''] =
    TIME.exec(text.slice(date[0].length)) ?? [];

  const fullYear = year.padStart(4, Number(year) < 50 ? '20' : '19');
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1;
  const hourOfDay = half === undefined ? hour : (Number(hour) % 12) + (half === 'pm' ? 12 : 0);
  const written = `${fullYear}-${pad(monthNumber)}-${pad(day)}T${pad(hourOfDay)}:${minute}:${second}`;
  const writtenMs = Date.parse(`${written}Z`);
  const offset = offsetMinutes(zone);
  // Date rolls 30 February over into March, which the round trip reveals.
  if (offset === undefined || Number.isNaN(writtenMs) || isoSeconds(writtenMs) !== written) return undefined;
  return `${isoSeconds(writtenMs - offset * 60_000)}.${fraction.padEnd(7, '0').slice(0, 7)}+00:00`;
}

const pad = (part: string | number) => String(part).padStart(2, '0');
const isoSeconds = (epochMs: number) => new Date(epochMs).toISOString().slice(0, -'.000Z'.length);

function offsetMinutes(zone: string): number | undefined {
  const namedHours = zone === '' ? 0 : ZONE_HOURS.get(zone);
  if (namedHours !== undefined) return namedHours * 60;
  const [, sign, hours, minutes = '0'] = /^(?:gmt|utc)?([+-])([01]?\d)(?::?([0-5]\d))?(?: \(.*\))?$/.exec(zone) ?? [];
  return sign === undefined ? undefined : (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}
