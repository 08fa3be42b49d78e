import { parseJson } from '../../language/json/parse.js';
import { compileRegex, RegexError } from '../../language/regex.js';
import { containsIgnoringCase, isBlank } from '../../language/text.js';
import { messageOf } from '../../schemas/refusal.js';
import { guardSchema } from '../../schemas/steps/data.js';
import type { ParamsOf } from '../../schemas/steps/parameter.js';
import type { Effects } from '../effects.js';
import { fail, passOn } from '../outcome.js';
import { defineStep } from '../step-handler.js';

// Matching takes time in proportion to the lengths of the input and the pattern.
const MOST_INLINE_MATCH_WORK = 2_000_000;

export const guard = defineStep(guardSchema, async ({ params, input, effects }) => {
  const reason = await findFault(params, input, effects);
  if (reason === undefined) return passOn();
  if (params.onFail === 'skip') return passOn({ annotations: { 'guard.skipped': 'true', 'guard.reason': reason } });
  if (params.onFail === 'branch' && params.branchTarget !== undefined) {
    return passOn({ jumpTo: params.branchTarget, annotations: { 'guard.reason': reason } });
  }
  return fail('GUARD_FAILED', `guard check '${params.check}' failed: ${reason}`);
});

async function findFault(
  { check, pattern, max, keyword }: ParamsOf<typeof guardSchema.parameters>,
  input: string,
  effects: Effects,
) {
  switch (check) {
    case 'not_empty':
      return isBlank(input) ? 'input is empty' : undefined;
    case 'json_valid':
      return jsonFault(input);
    case 'regex':
      return pattern === undefined ? 'missing regex pattern parameter' : regexFault(pattern, input, effects);
    case 'max_length':
      if (!max) return "missing or invalid 'max' parameter";
      return input.length > max ? `length ${input.length} exceeds max ${max}` : undefined;
    case 'contains':
      if (keyword === undefined) return "missing 'keyword' parameter";
      return containsIgnoringCase(input, keyword) ? undefined : `input does not contain '${keyword}'`;
    default:
      return `unknown check type: ${check}`;
  }
}

function jsonFault(input: string): string | undefined {
  try {
    parseJson(input);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

async function regexFault(pattern: string, input: string, effects: Effects): Promise<string | undefined> {
  try {
    const regex = compileRegex(pattern);
    const isLarge = input.length * pattern.length > MOST_INLINE_MATCH_WORK;
    const matches = isLarge ? await effects.call('matchRegex', { input, pattern }) : regex.test(input);
    return matches ? undefined : `input does not match /${pattern}/`;
  } catch (error) {
    if (error instanceof RegexError) return `invalid regex: ${error.message}`;
    throw error;
  }
}
