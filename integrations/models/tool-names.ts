import { createHash } from 'node:crypto';

/** What all four kinds of provider accept. */
const ACCEPTED = /^[A-Za-z_][\w-]{0,63}$/;

/** A tool's name as providers see it. It depends on the name alone, so it holds across turns with different tools. */
export function wireName(name: string): string {
  if (ACCEPTED.test(name)) return name;
  const readable = name.replace(/[^\w-]/g, '_').replace(/^(?![A-Za-z_])/, '_');
  return `${readable.slice(0, 55)}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
}
