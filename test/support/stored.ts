import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export function filesUnder(dir: string): string[] {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

export const bytesUnder = (dir: string) => filesUnder(dir).reduce((sum, file) => sum + statSync(file).size, 0);

/** The files in a folder that hold a text. */
export const filesHolding = (dir: string, text: string) =>
  filesUnder(dir).filter((file) => readFileSync(file).includes(text));

/** A history with its payloads as text, so that a search finds what is in them. */
export function historyText(history: unknown): string {
  if (ArrayBuffer.isView(history)) return new TextDecoder().decode(history as Uint8Array);
  if (typeof history !== 'object' || history === null) return String(history);
  return Object.values(history).map(historyText).join(' ');
}
