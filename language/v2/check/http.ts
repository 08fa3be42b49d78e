import { capabilitySchema, isSafeMethod } from '../../../schemas/capability.js';
import type { Expression, Template } from '../../../schemas/v2/expression.js';
import { checkText } from '../../cel/check-text.js';
import { withName } from '../../cel/scope.js';
import * as types from '../../cel/types.js';
import { literalText, spell } from '../templates.js';
import type { Rule, SiteOf } from './rule.js';
import type { StepScope } from './scope.js';

export const http: Rule<'http'> = (site, scope) => {
  const { holder, walk } = site;
  const count = walk.findings.length;
  site.checkRest(scope);
  if (walk.findings.length === count) checkSegments(site, scope);
  checkBody(site);
  const method = holder.method ? literalText(holder.method) : 'GET';
  for (const key of ['body', 'form'] as const) {
    if (!holder[key] || (method !== 'GET' && method !== 'HEAD')) continue;
    const hint = "Add 'method: POST', or put the values under 'query'.";
    site.report('ignored_key', [key], `A ${method} request has no '${key}'`, hint, { isAboutKey: true });
  }
  if (holder.service && walk.findings.length === count) declareRoute(site, holder.service, method);

  const body = holder.returns ?? types.ANY;
  const fields = { status: types.INTEGER, headers: types.HEADERS };
  const whole = types.objectOf({ ...fields, body });
  if (!holder.accept) return { type: whole };
  const type = types.objectOf({ ...fields, 'body?': body });
  const own = withName(scope, site.step.id, { type });
  const refinements = successTests(`${site.step.id}.status`, holder.accept)
    .map((test) => ({ guards: checkText(`\${{ ${test} }}`, own).whenTrue, type: whole }))
    .filter(({ guards }) => guards.length > 0);
  return { type, refinements };
};

/** The usual ways to tell a 2xx, which has a body, from a status that was merely accepted. */
function successTests(status: string, accept: Template): string[] {
  const tests = [200, 201].map((success) => `${status} == ${success}`);
  const others =
    accept.kind === 'list' ? accept.items.map((item) => (item.kind === 'literal' ? item.value : null)) : [];
  if (others.length === 0 || !others.every((other) => typeof other === 'number')) return tests;
  const below = [300, 400].filter((bound) => bound <= Math.min(...others));
  return [
    ...tests,
    others.map((other) => `${status} != ${other}`).join(' && '),
    ...below.flatMap((bound) => [`${status} < ${bound}`, `!(${status} >= ${bound})`]),
  ];
}

/** JSON that is written as text goes out as one string, or breaks at the first quote in a value. */
function checkBody(site: SiteOf<'http'>): void {
  const { body, headers } = site.holder;
  if (body?.kind !== 'text') return;
  const text = body.parts.map((part) => (typeof part === 'string' ? part : HOLE)).join('');
  if (!/^\s*(\[\s*)?\{\s*"/.test(text)) return;
  const hasType =
    headers && (headers.kind !== 'object' || headers.entries.some(([name]) => /^content-type$/i.test(name)));
  const isInQuotes = text.match(/"(?:[^"\\]|\\.)*"/g)?.some((quoted) => quoted.includes(HOLE));
  if (hasType && !isInQuotes) return;
  const risk = hasType ? 'a quote in a value would break it' : 'it would be sent as one JSON string';
  const hint = 'Write the body as a YAML map. In a text with a content-type, put each value in with toJson().';
  site.report('invalid_value', ['body'], `This body is JSON written as text, so ${risk}`, hint, { isAboutKey: true });
}

const HOLE = '\0';
const SEGMENT = types.join(types.STRING, types.NUMBER, types.BOOLEAN);

/** Other texts take a list or an object as JSON, which in a path is always a mistake. */
function checkSegments(site: SiteOf<'http'>, scope: StepScope): void {
  const { path } = site.holder;
  let before = '';
  for (const part of path?.kind === 'text' ? path.parts : []) {
    const text = spell(part);
    for (const { code, message, offset } of typeof part === 'string' ? [] : checkText(text, scope, SEGMENT).findings) {
      const hint = 'Each expression in a path is one segment. Name the field that goes there.';
      site.report(code, ['path'], message, hint, { after: before + text.slice(0, offset) });
    }
    before += text;
  }
}

const KEYS_OF_ROUTE: Partial<Record<string, string>> = {
  user_service_id: 'service',
  path_template: 'path',
  query_parameters: 'query',
  header_parameters: 'headers',
  body_mode: 'body',
};

/** Gives a call of a service the route that admission binds: an authored request, as version 1 writes it out. */
function declareRoute(site: SiteOf<'http'>, service: string, method: string | undefined): void {
  const { path, query, headers, body, risk } = site.holder;
  const computed = [
    method === undefined && 'method',
    path?.kind === 'expression' && 'path',
    query && query.kind !== 'object' && 'query',
    headers && headers.kind !== 'object' && 'headers',
  ].filter((key) => typeof key === 'string');
  for (const key of computed) {
    const message = `A service's route is fixed before the run, so '${key}' cannot be one expression`;
    site.report('invalid_value', [key], message, 'Write it out. Expressions can fill its segments and values.');
  }
  if (method === undefined || computed.length > 0) return;

  const namesIn = (map: Template | undefined) => (map?.kind === 'object' ? map.entries.map(([name]) => name) : []);
  const { data, error } = capabilitySchema.safeParse({
    nyxid_request: {
      user_service_id: service,
      method,
      path_template: path?.kind === 'text' ? withSlots(path.parts) : (literalText(path) ?? '/'),
      query_parameters: namesIn(query),
      header_parameters: namesIn(headers),
      body_mode: body && !isSafeMethod(method) ? 'json' : 'none',
      body_required: body !== undefined && !isSafeMethod(method),
      response_mode: 'text',
      ...(risk && { risk }),
    },
  });
  site.step.capability = data;
  for (const {
    path: [, part, index],
    message,
  } of error?.issues ?? []) {
    const key = KEYS_OF_ROUTE[String(part)] ?? String(part);
    const name = typeof index === 'number' ? namesIn(key === 'query' ? query : headers)[index] : undefined;
    const problem = message.replace("each '{name}' to be an identifier and", 'each expression to be');
    const field = name === undefined ? [key] : [key, name];
    site.report(
      'invalid_value',
      field,
      `For a service, '${field.join('.')}' ${problem}`,
      'docs/services.md has the rules.',
      {
        isAboutKey: name !== undefined,
      },
    );
  }
}

/** The nth slot is the nth expression. It is named for the last word in it, which is what a binder sees. */
function withSlots(parts: (string | Expression)[]): string {
  const taken = new Set<string>();
  const slot = ({ source }: Expression) => {
    const word = /[A-Za-z_]\w*$/.exec(source)?.[0] ?? 'value';
    let name = word;
    for (let number = 2; taken.has(name); number++) name = `${word}${number}`;
    taken.add(name);
    return `{${name}}`;
  };
  return parts.map((part) => (typeof part === 'string' ? part : slot(part))).join('');
}
