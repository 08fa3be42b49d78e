import { fromJson, isList, isNumeric, isObject, isSecret, toText } from '../../language/cel/data.js';
import { DataError, ExpressionError } from '../../language/cel/error.js';
import { evaluatePiece } from '../../language/cel/evaluate.js';
import { methodSchema } from '../../schemas/capability.js';
import type { ConnectorRequest } from '../../schemas/calls.js';
import type { Data, DataObject } from '../../schemas/v2/data.js';
import type { Expression, Template } from '../../schemas/v2/expression.js';
import type { Type } from '../../schemas/v2/type.js';
import { approvalAnnotations, useTool, type ApprovalParams } from '../agent/tool-use.js';
import type { Effects } from '../effects.js';
import { fail, failedCall, StepError, type Outcome } from '../outcome.js';
import { evidenceFor } from '../service-call.js';
import { TOOL_TIMEOUT_MS } from '../typed/calls.js';
import { approvalOf } from './calls.js';
import { defineV2, type Context, type StepOf } from './define.js';
import type { Keys } from './keys.js';
import { computed, conforming, give, SHOWN_SECRET } from './values.js';

const HEADER = 'connector.http.header.';
const STATUS = 'connector.http.status_code';
const READS = ['GET', 'HEAD'];
const SAFE_TO_REPEAT = [...READS, 'OPTIONS', 'PUT', 'DELETE'];

type Order = { method: string; accept: number[] } & (
  { request: Omit<ConnectorRequest, 'timeoutMs'> } | { slots: string[]; rest: string; approval: ApprovalParams }
);

export const http = defineV2('http', {
  read(step, keys): Order {
    const method = keys.word('method', step.method, methodSchema.options) ?? 'GET';
    const accept = keys.read('accept', step.accept, 'a list of statuses', statusesIn) ?? [];
    const { connector } = step;
    if (connector === undefined) return { method, accept, ...serviceRequest(step, keys) };

    const isLink = step.path?.kind === 'expression' || undefined;
    const path = isLink ? keys.name('path', step.path) : step.path && encodedPath(step.path, keys);
    const [query, headers, form] = (['query', 'headers', 'form'] as const).map((name) => pairs(name, step[name], keys));
    const parameters = { method, path, query: json(query), headers: json(headers), form: json(form) };
    const body = bodyOf(keys.value('body', step.body), headers, keys);
    const given = Object.entries(parameters).filter((entry): entry is [string, string] => entry[1] !== undefined);
    const request = { connector, secrets: {}, parameters: Object.fromEntries(given), http: { accept, isLink, body } };
    return { method, accept, request };

    function json(fields: DataObject | undefined) {
      return fields && keys.requestJson(fields);
    }
  },

  async run(order, context) {
    const { step, effects, timeoutMs } = context;
    const writes = !READS.includes(order.method);
    const repeatable = SAFE_TO_REPEAT.includes(order.method) || step.idempotent === true;
    if (!('request' in order)) return callService(order, repeatable, context);

    const mayRepeat = step.idempotent === true && !mayBeUndone(effects);
    const reply = await effects.call('connector', { ...order.request, timeoutMs }, { writes, repeatable, mayRepeat });
    if (writes) effects.noteSideEffect();
    return answered(effects, reply.output, reply.annotations, order, step.returns);
  },
});

/** A rollback must know of every write that it answers for. A child cannot tell whether its caller has an `undo`. */
const mayBeUndone = ({ step, frame, state }: Effects) =>
  step.compensation !== undefined || frame.isUndoable || frame.compensating || state.start.run.ancestors.length > 0;

const statusesIn = (data: Data) =>
  isList(data) && data.every((status) => typeof status === 'number') ? [...data] : undefined;

function pairs(name: string, template: Template | undefined, keys: Keys): DataObject | undefined {
  const isPlain = (data: Data) => !isList(data) && !isObject(data);
  return keys.read(name, template, 'an object of texts, numbers, booleans or lists of them', (data) =>
    isObject(data) && [...data.values()].flat().every((item) => isPlain(item)) ? data : undefined,
  );
}

function bodyOf(body: Data | undefined, headers: DataObject | undefined, keys: Keys): string | undefined {
  if (body === undefined) return undefined;
  const hasType = [...(headers ?? [])].some(([name, value]) => name.toLowerCase() === 'content-type' && value !== null);
  return hasType && (typeof body === 'string' || isSecret(body))
    ? toText(body, keys.marks('text'))
    : keys.requestJson(body);
}

const partsOf = (path: Template) => (path.kind === 'text' ? path.parts : []);

function encodedPath(path: Template, keys: Keys): string {
  if (path.kind !== 'text') return keys.text('path', path);
  let [sent, shown] = ['', ''];
  for (const part of path.parts) {
    const data = typeof part === 'string' ? part : segmentOf(part, keys, sent.includes('?'));
    const encode = typeof part === 'string' ? String : encodeURIComponent;
    sent += encode(toText(data, keys.marks('url')));
    shown += isSecret(data) ? SHOWN_SECRET : encode(toText(data));
  }
  keys.show('path', shown);
  return sent;
}

/** An id that is missing must not turn `/orders/ID/refunds` into another route. */
function segmentOf(expression: Expression, keys: Keys, isInQuery = false): Data {
  const data = computed(keys.frame, (context) => evaluatePiece(expression, context));
  const isText = typeof data === 'string';
  const isUsable = isText
    ? !/\p{Cs}/u.test(data) && (isInQuery || !/^\.{0,2}$/.test(data))
    : isNumeric(data) || isSecret(data) || typeof data === 'boolean';
  if (isUsable) return data;
  const shown = isText ? JSON.stringify(data) : 'a list or an object';
  throw new ExpressionError(`\${{ ${expression.source} }} gave ${shown}, which cannot be a segment of 'path'`);
}

/** A service takes only text in a query or a header. */
const scalarAsText = (value: Data) => (isNumeric(value) || typeof value === 'boolean' ? toText(value) : value);

function serviceRequest(step: StepOf<'http'>, keys: Keys) {
  const expressions = step.path ? partsOf(step.path).filter((part) => typeof part !== 'string') : [];
  const slots = expressions.map((expression) => toText(segmentOf(expression, keys), keys.marks('json')));
  const rest = new Map<string, Data>();
  for (const name of ['query', 'headers'] as const) {
    const fields = pairs(name, step[name], keys);
    if (!fields) continue;
    const given = [...fields].filter(([, value]) => value !== null);
    rest.set(name, new Map(given.map(([key, value]) => [key, scalarAsText(value)])));
  }
  if (step.body) rest.set('body', keys.value('body', step.body));
  return { slots, rest: keys.requestJson(rest), approval: approvalOf(step, keys) };
}

async function callService(
  order: Extract<Order, { slots: string[] }>,
  repeatable: boolean,
  { step, effects, timeoutMs = TOOL_TIMEOUT_MS }: Context<'http'>,
): Promise<Outcome> {
  const service = evidenceFor(effects, effects.step);
  const names = [...(service?.selector?.nyxid_request?.path_template.matchAll(/\{([^}]+)\}/g) ?? [])];
  const slots = JSON.stringify(Object.fromEntries(names.map(([, name = ''], index) => [name, order.slots[index]])));
  const args = `{"path_params":${slots}${order.rest === '{}' ? '' : ','}${order.rest.slice(1)}`;
  const result = await useTool(
    effects,
    { id: `${effects.ref.executionId}_call`, name: 'nyxid_proxy', arguments: args },
    {
      timeoutMs,
      idempotencyKey: effects.attempt.idempotencyKey,
      approval: order.approval,
      service: service && { ...service, accept: order.accept },
      pure: service?.proofs[0]?.risk === 'read_only',
      repeatable,
    },
  );
  if (!result.ok) return failedCall(result.failure);
  return answered(effects, result.value, approvalAnnotations(effects), order, step.returns);
}

function answered(
  { state }: Effects,
  text: string,
  reported: Record<string, string> = {},
  { method, accept }: Order,
  returns: Type | undefined,
): Outcome {
  const entries = Object.entries(reported);
  const headers = new Map(
    entries.flatMap(([name, value]) => (name.startsWith(HEADER) ? [[name.slice(HEADER.length), value]] : [])),
  );
  const status = Number(reported[STATUS]);
  const value = new Map<string, Data>().set('status', status).set('headers', headers);
  const isMerelyAccepted = accept.includes(status) && (status < 200 || status >= 300);
  if (!isMerelyAccepted) value.set('body', bodyIn(method === 'HEAD' ? '' : text, headers.get('content-type'), returns));
  return give(state, value, Object.fromEntries(entries.filter(([name]) => !name.startsWith(HEADER))));
}

function bodyIn(text: string, contentType = '', returns: Type | undefined): Data {
  const saysJson = /[/+]json\b/i.test(contentType);
  if (text.trim() === '' && (saysJson || returns?.kind !== 'string')) return conforming(null, returns, 'body');
  // Many servers label JSON as plain text, which a declared type settles.
  const wantsJson = returns !== undefined && !['string', 'any', 'timestamp', 'date'].includes(returns.kind);
  if (!saysJson && !wantsJson) return conforming(text, returns, 'body');
  let body: Data = text;
  try {
    body = fromJson(text);
  } catch (error) {
    if (!(error instanceof DataError)) throw error;
    if (saysJson && returns?.kind !== 'string')
      throw new StepError(fail('INVALID_OUTPUT', `the reply says that it is JSON, but is not: ${error.message}`));
  }
  return conforming(body, returns, 'body');
}
