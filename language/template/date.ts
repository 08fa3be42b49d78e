import { TemplateRenderError } from './errors.js';
import { describe, isNumeric, toWholeNumber, type Value } from './value.js';

const FORMATS = [
  /^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)$/,
  /^(?<year>\d{4})\/(?<month>\d\d?)\/(?<day>\d\d?)$/,
  /^(?<day>\d\d?)\/(?<month>\d\d?)\/(?<year>\d{4}|\d\d)$/,
];

export function toIsoDate(value: Value): string {
  let date: string | undefined;
  if (isNumeric(value)) date = utcDay(new Date(toWholeNumber(value, 'a Unix time in milliseconds')));
  if (typeof value === 'string') date = readDate(value.trim());
  if (date !== undefined) return date;
  throw new TemplateRenderError(
    `${describe(value)} is not a date (Unix milliseconds, yyyy-MM-dd, yyyy/M/d, d/M/yyyy or d/M/yy)`,
  );
}

function readDate(text: string): string | undefined {
  const { year, month, day } = FORMATS.map((format) => format.exec(text)).find(Boolean)?.groups ?? {};
  if (year === undefined || month === undefined || day === undefined) return undefined;
  const date = `${year.padStart(4, '20')}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  // Date rolls 30 February over into March, which the round trip reveals.
  return utcDay(new Date(`${date}T00:00:00Z`)) === date ? date : undefined;
}

function utcDay(instant: Date): string | undefined {
  const year = instant.getUTCFullYear();
  return year >= 1 && year <= 9999 ? instant.toISOString().slice(0, 10) : undefined;
}
