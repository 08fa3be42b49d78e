import { assignSchema } from '../../../schemas/steps/data.js';
import { parseExpression, segments, type Expression } from '../../expression/syntax.js';
import { inspectExpressions } from '../../expression/inspect.js';
import { tryParseJson } from '../../json/parse.js';
import { excerpt } from '../../text.js';
import type { Draft } from '../draft.js';
import type { Report } from '../report.js';
import { interpolatedTexts, isTemplate, type InterpolatedText } from '../texts.js';

/** Finds expressions that cannot work, and text that looks like an expression but is none. */
export function checkTexts({ steps, report }: Draft): void {
  for (const step of steps) {
    const uses = [step, ...step.subSteps];
    const values = new Set(uses.filter((use) => use.schema === assignSchema).map(({ prefix }) => `${prefix}value`));
    const templates = new Set(uses.filter(isTemplate).map(({ prefix }) => `${prefix}template`));
    for (const found of interpolatedTexts(step)) {
      const { text, place, key, isNested } = found;
      const { problems } = inspectExpressions(text);
      for (const { message, hint } of problems) {
        report.add('invalid_expression', { ...place, find: '${' }, `Invalid expression: ${message}`, hint);
      }
      if (templates.has(key)) continue;
      checkDollar(found, values.has(key) && !isNested, report);
      const [braces] = /(?<!\$)\{\{\s*[A-Za-z_][\w.]*\s*\}\}/.exec(text) ?? [];
      if (braces !== undefined && key !== 'interaction_template_spec') {
        const message = `${excerpt(braces)} is not an expression, and stays as written`;
        report.add('braces_outside_template', { ...place, find: braces }, message);
      }
      if (!isNested && problems.length === 0 && !key.includes('prompt')) checkJsonText(found, report);
    }
  }
}

function checkDollar({ text, place }: InterpolatedText, isAssignedValue: boolean, report: Report): void {
  if (!isAssignedValue && text.trim() === '$input') {
    const message = "'$input' stays as written anywhere but in the 'value' of an assign";
    report.add('dollar_value', place, message, "Write '${input}'.");
  } else if (isAssignedValue && /^\$(?!\$?\{)/.test(text) && text.trim() !== '$input') {
    const hint = "Write '${name}' to read a variable, or ${concat('$', '9.50')} for a leading dollar sign.";
    report.add('dollar_value', place, `A value that starts with '$' is the step's input, not ${excerpt(text)}`, hint);
  }
}

/** In text that is JSON, finds an expression inside a string that a quote in its value would break. */
function checkJsonText({ text, place }: InterpolatedText, report: Report): void {
  if (!/^\s*[[{]/.test(text)) return;
  let skeleton = '';
  let isInString = false;
  let culprit: string | undefined;
  for (const part of segments(text)) {
    skeleton += 'text' in part ? part.text : '0';
    if ('text' in part) for (const [mark] of part.text.matchAll(/\\.|"/gs)) isInString = isInString !== (mark === '"');
    else if (isInString && !isSafeInJson(parseExpression(part.body))) culprit ??= `\${${part.body}}`;
  }
  if (culprit === undefined || tryParseJson(skeleton) === undefined) return;
  const message = `${excerpt(culprit)} is not escaped, so a quote or a line break in it breaks this JSON`;
  report.add('unescaped_json', { ...place, find: culprit }, message);
}

const PLAIN_VARIABLE = /^(index|iteration|(last_)?run\.started_at|run\.(id|url))$|\.success$|\.usage\./;
const PASSES_TEXT_ON = /^(if|concat|upper|lower|trim)$/i;

function isSafeInJson(expression: Expression): boolean {
  if (expression.kind === 'text') return true;
  if (expression.kind === 'name') return expression.literal !== undefined || PLAIN_VARIABLE.test(expression.name);
  const { name, args } = expression;
  return !PASSES_TEXT_ON.test(name) || args.slice(name.toLowerCase() === 'if' ? 1 : 0).every(isSafeInJson);
}
