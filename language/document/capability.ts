import type { z } from 'zod';
import { capabilitySchema } from '../../schemas/capability.js';
import { projectionSchema } from '../../schemas/projection.js';
import { excerpt } from '../text.js';
import type { IssueCode } from './codes.js';
import { type Owner, placeOf } from './draft.js';
import type { Report } from './report.js';
import { isNull, nodeAt, type ScalarNode, toData } from './tree.js';

/** The two keys that govern a call to a service, normalized. One that is wrong is reported and left out. */
export function readServiceKeys(owner: Owner, report: Report) {
  const read = <T>(key: string, schema: z.ZodType<T>, code: IssueCode): T | undefined => {
    const node = nodeAt(owner.node, key);
    // Anything but a map is reported with the step's other keys.
    if (node?.kind !== 'map') return undefined;
    const { data, error } = schema.safeParse(toData(node, textOrFlag), { error: explain });
    for (const issue of error?.issues ?? []) {
      const path = [key, ...issue.path];
      const subject = `'${String(path.findLast((part) => typeof part === 'string'))}'`;
      if (issue.code !== 'unrecognized_keys') {
        const place = placeOf(owner, ...(nodeAt(owner.node, ...path) ? path : path.slice(0, -1)));
        report.add(code, place, `${subject} ${issue.message}`);
        continue;
      }
      const map = nodeAt(owner.node, ...path);
      for (const name of issue.keys) {
        const at = (map?.kind === 'map' ? map.entries.get(name)?.keyAt : undefined) ?? node.at;
        report.add(code, { ...placeOf(owner, ...path, name), at }, `Unknown key ${excerpt(name)} in ${subject}`);
      }
    }
    return data;
  };
  return {
    capability: read('capability', capabilitySchema, 'nyxid_operation_selection_required'),
    responseProjection: read('response_projection', projectionSchema, 'invalid_response_projection'),
  };
}

function textOrFlag(scalar: ScalarNode) {
  if (isNull(scalar)) return undefined;
  return typeof scalar.value === 'boolean' ? scalar.value : scalar.text;
}

const KINDS: Record<string, string> = { string: 'text', boolean: 'true or false', array: 'a list' };

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'too_small') return 'must not be empty';
  return issue.code === 'invalid_type' ? `must be ${KINDS[issue.expected] ?? 'a map'}` : undefined;
}
