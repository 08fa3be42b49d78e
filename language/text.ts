export function isBlank(text: string | undefined): boolean {
  return text === undefined || text.trim() === '';
}

/** Maps one character to one character, so `ß` stays `ß` and the length never changes. */
export function upper(text: string): string {
  return mapCase(text, (part) => part.toUpperCase());
}

export function lower(text: string): string {
  // JavaScript would lower a sigma differently at the end of a word.
  return mapCase(text.replaceAll('Σ', 'σ'), (part) => part.toLowerCase());
}

function mapCase(text: string, convert: (part: string) => string): string {
  const whole = convert(text);
  if (whole.length === text.length) return whole;
  return text.replace(/[a-zA-Z]+|\p{Changes_When_Casemapped}/gu, (part) => {
    const converted = convert(part);
    return converted.length === part.length ? converted : part;
  });
}

export function equalsIgnoringCase(a: string, b: string): boolean {
  return a.length === b.length && upper(a) === upper(b);
}

export function containsIgnoringCase(text: string, part: string): boolean {
  return upper(text).includes(upper(part));
}

export function compareCodeUnits(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function utf8Length(text: string): number {
  let bytes = 0;
  for (let index = 0; index < text.length; index++) {
    const point = text.codePointAt(index) ?? 0;
    if (point > 0xffff) index++;
    bytes += point < 0x80 ? 1 : point < 0x800 ? 2 : point <= 0xffff ? 3 : 4;
  }
  return bytes;
}

/** The inside of one pair of matching quotes, if the text is enclosed in one. */
export function insideQuotes(text: string): string | undefined {
  const quote = text[0];
  return text.length > 1 && (quote === '"' || quote === "'") && text.endsWith(quote) ? text.slice(1, -1) : undefined;
}

/** A value as an error message shows it: quoted, and cut short. */
export function excerpt(text: string): string {
  return `'${text.length > 60 ? `${text.slice(0, 60)}...` : text}'`;
}
