import type { ToolDescriptor } from '../../schemas/calls.js';
import type { Plan } from '../../schemas/plan.js';
import type { IssueCode } from '../document/codes.js';

/** An issue found in a plan. Loading gives it a position, if the file is at hand. */
export interface Finding {
  code: IssueCode;
  stepId?: string;
  /** From the step, or else from the root. */
  field: string[];
  message: string;
  hint?: string;
  /** A warning that counts as an error here. */
  isError?: boolean;
}

/** A tool, or why its name leads to none. An `unavailable` one may exist, on a server that does not answer. */
export type ToolLookup = { tool: ToolDescriptor } | { missing: string } | { unavailable: string };

/** What lies outside a file. Whatever is not in these maps is unknown, and nothing is said about it. */
export interface Surroundings {
  tools: ReadonlyMap<string, ToolLookup>;
  /** By `workflowKey`. */
  workflows: ReadonlyMap<string, { plan: Plan } | { missing: string }>;
  strictSchema?: boolean;
}

export const NO_SURROUNDINGS: Surroundings = { tools: new Map(), workflows: new Map() };

export const workflowKey = (name: string) => name.trim().toLowerCase();

export function childOf({ workflows }: Surroundings, name: string): Plan | undefined {
  const found = workflows.get(workflowKey(name));
  return found && 'plan' in found ? found.plan : undefined;
}

export function toolOf({ tools }: Surroundings, name: string): ToolDescriptor | undefined {
  const found = tools.get(name);
  return found && 'tool' in found ? found.tool : undefined;
}
