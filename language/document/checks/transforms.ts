import { transformSchema } from '../../../schemas/steps/data.js';
import { OP_SCHEMAS } from '../../../schemas/typed-document.js';
import type { Parameter } from '../../../schemas/steps/parameter.js';
import { parseTemplate, TemplateSyntaxError } from '../../template/parse.js';
import { excerpt } from '../../text.js';
import { TRANSFORM_OPS } from '../../transform/transform.js';
import { hasExpression, literal, usesOf, written, type Draft, type Use } from '../draft.js';
import type { Report } from '../report.js';

const { op, template, path, precision, groupKey, aggregate } = transformSchema.parameters;
const REQUIRED: Partial<Record<string, Parameter[]>> = {
  json_parse: [path],
  round: [precision],
  group_by: [groupKey, aggregate],
  template: [template],
};

const typedOpHint = (name: string) =>
  Object.hasOwn(OP_SCHEMAS, name) ? `It is a typed op, which is a map: 'op: {op: ${name}, ...}'.` : undefined;

export function checkTransforms(draft: Draft): void {
  const { report } = draft;
  for (const use of usesOf(draft, transformSchema)) {
    const name = literal(use, op);
    if (name === undefined) continue;
    if (!TRANSFORM_OPS.includes(name)) {
      const hint =
        typedOpHint(name) ?? report.suggest(name, TRANSFORM_OPS) ?? `The ops are ${TRANSFORM_OPS.join(', ')}.`;
      report.add('unknown_op', written(use, op)?.place ?? use.place, `Unknown transform op ${excerpt(name)}`, hint);
      continue;
    }
    for (const { names } of REQUIRED[name]?.filter((parameter) => !written(use, parameter)) ?? []) {
      report.add('missing_parameter', use.place, `The op '${name}' fails without '${use.prefix}${names[0]}'`);
    }
    checkTemplate(use, name, report);
  }
}

function checkTemplate(use: Use, opName: string, report: Report): void {
  const source = written(use, template);
  if (source === undefined) return;
  const { text, place } = source;
  if (opName !== 'template') {
    report.add('ignored_key', source.keyPlace, `The op '${opName}' takes no template`, "Write 'op: template'.");
    return;
  }
  // A sub-step's template is interpolated first, so its final text is not known yet.
  if (use.prefix !== '' && hasExpression(text)) return;
  // `${{ price }}` is a dollar sign before a block.
  const [expression] = /\$\{(?!\{)[^${}]+\}/.exec(text) ?? [];
  if (expression !== undefined && use.prefix === '') {
    const message = `A template is not interpolated, so ${excerpt(expression)} stays as written`;
    report.add('expression_in_template', { ...place, find: expression }, message);
  }
  try {
    parseTemplate(text);
  } catch (error) {
    if (!(error instanceof TemplateSyntaxError)) throw error;
    const at = offsetInSource(report.source.slice(place.at, place.end), text, error.offset) + place.at;
    report.add('invalid_template', { ...place, at }, `Invalid template: ${error.message}`);
  }
}

/** Quotes, indentation and folding add to a scalar's source, but keep its visible characters in order. */
function offsetInSource(source: string, text: string, offset: number): number {
  let at = /^[|>].*|^['"]/.exec(source)?.[0].length ?? 0;
  let found = 0;
  for (const character of text.slice(0, offset + 1).replace(/\s/g, '')) {
    found = source.indexOf(character, at);
    if (found < 0) return 0;
    at = found + character.length;
  }
  return found;
}
