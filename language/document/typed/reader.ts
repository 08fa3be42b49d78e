import { z } from 'zod';
import { excerpt } from '../../text.js';
import { placeOf, type Owner } from '../draft.js';
import { sourceText, type Fields } from '../fields.js';
import type { Report } from '../report.js';
import { checkShape } from '../shape.js';
import { isBlankNode, isNull, type MapNode, type YamlNode } from '../tree.js';

/** Keys whose values are ValueRefs or free JSON, which their own readers check. */
const READ_AS_NODES = 'type ref op args prompt context input from than fields items value equals default'.split(' ');
const NO_PARAMETERS = "Write its keys on the step, or use 'llm_call', 'tool_call', 'workflow_call' or a text 'op'.";
const MAY_BE_NULL = ['value', 'equals'];

/** One place inside a typed step. */
export class Reader {
  constructor(
    readonly report: Report,
    private readonly owner: Owner,
    readonly node: YamlNode | undefined = owner.node,
    private readonly path: string[] = [],
  ) {}

  get field(): string {
    return excerpt(this.path.join('.'));
  }

  get place() {
    const place = placeOf(this.owner, ...this.path);
    return this.node ? { ...place, at: this.node.at } : place;
  }

  /** Absent if nothing is written there. */
  at(key: string): Reader | undefined {
    const { node } = this;
    const child = node?.kind === 'map' ? node.entries.get(key)?.node : node?.kind === 'list' && node.items[Number(key)];
    return child ? new Reader(this.report, this.owner, child, [...this.path, key]) : undefined;
  }

  /** Like `at`, but a null counts as nothing. */
  filled(key: string): Reader | undefined {
    const child = this.at(key);
    return child?.node && !isNull(child.node) ? child : undefined;
  }

  refuse(must: string, hint?: string): undefined {
    this.report.add('invalid_value', this.place, `${this.field} must ${must}`, hint);
    return undefined;
  }

  /** Which of several shapes this map has, going by one key. */
  variant<Kind extends string>(key: string, shapes: Record<Kind, unknown>): Kind | undefined {
    const kinds = Object.keys(shapes) as Kind[];
    const tag = this.at(key);
    const written = tag?.node?.kind === 'scalar' ? tag.node.text : '';
    const choices = `Its '${key}' is one of ${kinds.join(', ')}.`;
    if (!tag) return this.refuse(`have the key '${key}'`, choices);
    const kind = kinds.find((candidate) => candidate === written);
    return kind ?? tag.refuse(`be one of ${kinds.join(', ')}`, this.report.suggest(written, kinds) ?? choices);
  }

  /** Checks a map's keys, and gives its plain values. */
  fields<S extends z.ZodObject>(schema: S, subject: string): Fields<S> {
    const { report, place } = this;
    const { entries } = this.node as MapNode;
    const shape: Record<string, z.ZodType> = schema.shape;
    const keys = Object.keys(shape);
    const label = (key: string) => [...this.path, key].join('.');
    const fields: Record<string, unknown> = {};
    for (const [key, { keyAt }] of entries) {
      if (keys.includes(key)) continue;
      const hint =
        (key === 'parameters' ? NO_PARAMETERS : report.suggest(key, keys)) ?? `The keys are ${keys.join(', ')}.`;
      const keyPlace = { ...place, at: keyAt, field: label(key) };
      report.add('unknown_key', keyPlace, `Unknown key ${excerpt(key)} in ${subject}`, hint);
    }
    for (const [key, field] of Object.entries(shape)) {
      const node = entries.get(key)?.node;
      const isOptional = field instanceof z.ZodOptional;
      const isMissing = !node || (isOptional ? isNull(node) : isBlankNode(node) && !MAY_BE_NULL.includes(key));
      if (isMissing && !isOptional) {
        const message = `${excerpt(label(key))} is required in ${subject}`;
        report.add('missing_key', { ...place, field: label(key) }, message, `Add '${key}' with a value.`);
      } else if (node && !isMissing && !READ_AS_NODES.includes(key)) {
        fields[key] = checkShape(node, field, { report, read: sourceText, label: label(key), stepId: place.stepId });
      }
    }
    return fields as Fields<S>;
  }
}
