import { Decimal } from '../decimal.js';
import { parseJson } from '../json/parse.js';
import { prettyJson, type JsonTree } from '../json/print.js';
import { compareCodeUnits, excerpt } from '../text.js';
import { decimalOf, fieldOf, withPrecision } from './arithmetic.js';
import { TransformError } from './error.js';
import { precisionOf, required, type OpParameters } from './parameters.js';

export function groupBy(input: string, parameters: OpParameters): string {
  const keyPath = required(parameters, 'key', 'group_key', 'group_by');
  const aggregate = required(parameters, 'aggregate', 'agg').toLowerCase();
  if (!['sum', 'count', 'avg'].includes(aggregate)) {
    throw new TransformError(`'aggregate' must be sum, count or avg, not ${excerpt(aggregate)}`);
  }
  const valuePath = aggregate === 'count' ? undefined : required(parameters, 'value', 'value_field', 'field');
  const precision = precisionOf(parameters);

  const rows = parseJson(input);
  if (rows.kind !== 'array' || rows.items.some((row) => row.kind !== 'object')) {
    throw new TransformError('the input must be a JSON array of objects');
  }

  const groups = new Map<string, { total: Decimal; count: number }>();
  rows.items.forEach((row, index) => {
    const keyNode = fieldOf(row, keyPath, index);
    const key = keyNode.kind === 'string' ? keyNode.value : keyNode.raw;
    const value = valuePath === undefined ? Decimal.fromInteger(1) : decimalOf(fieldOf(row, valuePath, index));
    const group = groups.get(key);
    groups.set(key, { total: group?.total.plus(value) ?? value, count: (group?.count ?? 0) + 1 });
  });

  const items = [...groups]
    .sort(([a], [b]) => compareCodeUnits(a, b))
    .map(([key, { total, count }]): JsonTree => {
      const value = aggregate === 'avg' ? total.dividedBy(Decimal.fromInteger(count)) : total;
      const members = new Map<string, JsonTree>([
        ['key', { kind: 'string', value: key }],
        ['value', { kind: 'number', raw: withPrecision(value, precision) }],
      ]);
      return { kind: 'object', members };
    });
  return prettyJson({ kind: 'array', items });
}
