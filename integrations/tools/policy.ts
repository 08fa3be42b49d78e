import type { ToolPolicy } from '../../schemas/typed.js';
import { answersTo, sameName, type Registered } from './registry.js';

/** Whether a list of tool names and `@toolset` entries holds a tool, under any of its spellings. */
export function isListed(entry: Registered, list: string[] = []): boolean {
  return list.some((name) => (name.startsWith('@') ? sameName(entry.set.name, name.slice(1)) : answersTo(entry, name)));
}

export function isPermitted(entry: Registered, policy: ToolPolicy | undefined): boolean {
  return !policy || (policy.allow.every((list) => isListed(entry, list)) && !isListed(entry, policy.deny));
}
