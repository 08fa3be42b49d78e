const NUMBER = /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|Infinity|NaN)$/;

/** Numbers closer than this count as equal. */
export const TOLERANCE = 1e-9;

/** Stricter than `Number`, which also takes hex and reads blank text as 0. */
export function readNumber(text: string): number | undefined {
  return NUMBER.test(text.trim()) ? Number(text) : undefined;
}

export function isTruthy(text: string): boolean {
  const number = readNumber(text);
  return number === undefined ? !/^(?:false)?$/i.test(text.trim()) : Math.abs(number) >= TOLERANCE;
}
