import type { Parameters } from './parameter.js';

export const DAY_MS = 86_400_000;
export const LONGEST_WAIT_MS = 366 * DAY_MS;
export const UNBOUNDED = Number.MAX_SAFE_INTEGER;

/** What loading, lint, documentation and the kernel know about a step type. */
export interface StepSchema<P extends Parameters = Parameters> {
  type: string;
  category: 'data' | 'control' | 'ai' | 'composition' | 'human' | 'integration';
  description: string;
  /** Other names, each with the parameters it implies. */
  aliases?: Record<string, Record<string, string>>;
  parameters: P;
  /** Families of parameters, such as `header.`, that the step takes besides those declared. */
  prefixes?: readonly string[];
  /** Prefixes of the parameters that are handed to sub-steps, and interpolated once for each. */
  subStepPrefixes?: readonly string[];
  /** It may give a branch key. */
  branches?: true;
  runsChildren?: true;
}

export const stepSchema = <P extends Parameters>(schema: StepSchema<P>): StepSchema<P> => schema;
