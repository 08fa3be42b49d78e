import { LIFTED_KEYS } from '../../schemas/document.js';
import { excerpt } from '../text.js';
import { keyPlaceOf, type Owner, type Use, type WrittenParameter } from './draft.js';
import type { Report } from './report.js';
import { isBlankNode, nodeAt, toParameterValue, type MapNode } from './tree.js';

export const MOVE_IT = "Move it under 'parameters'.";
const LIFTABLE = new Set(Object.values(LIFTED_KEYS).flat());
const PRESENTATION_KEYS = ['interaction_spec', 'interaction_template_spec', 'delivery_target_id'];

/** Gathers a step's parameters from `parameters`, from the step itself and from `presentation`, in that precedence. */
export function readParameters(owner: Owner, type: string, report: Report): Use['parameters'] {
  const { stepId } = owner.place;
  const entriesOf = (map: MapNode, path: string) =>
    Array.from(map.entries, ([key, { keyAt, node }]): [string, WrittenParameter] => {
      const about = { stepId, field: path + key };
      const place = { at: node.at, end: node.end, ...about };
      return [key, { value: toParameterValue(node), node, place, keyPlace: { at: keyAt, ...about } }];
    });
  const section = (key: string) => {
    const map = nodeAt(owner.node, key);
    return map?.kind === 'map' ? entriesOf(map, `${key}.`) : [];
  };

  const parameters = new Map(section('parameters'));
  const lift = (name: string, parameter: WrittenParameter) => {
    if (!parameters.has(name)) parameters.set(name, parameter);
    else if (JSON.stringify(parameters.get(name)?.value) !== JSON.stringify(parameter.value)) {
      report.add('ignored_key', parameter.keyPlace, `This is ignored, because the parameter '${name}' is also set`);
    }
  };

  const liftable = [...owner.node.entries].filter(([key, { node }]) => LIFTABLE.has(key) && !isBlankNode(node));
  for (const [key, parameter] of entriesOf({ ...owner.node, entries: new Map(liftable) }, '')) {
    const name = liftedName(key, type);
    if (name !== undefined) lift(name, parameter);
    else report.add('ignored_key', parameter.keyPlace, `'${key}' does nothing on the step itself`, MOVE_IT);
  }

  const presentation = section('presentation');
  const named = presentation.filter(([key]) => PRESENTATION_KEYS.includes(key));
  for (const [key, parameter] of named) lift(key, parameter);
  const whole = nodeAt(owner.node, 'presentation');
  if (whole?.kind === 'map' && presentation.length > 0 && named.length === 0) {
    // With none of those keys, `presentation` is the message itself.
    const place = keyPlaceOf(owner, 'presentation');
    lift('interaction_spec', { value: toParameterValue(whole), node: whole, place, keyPlace: place });
  } else {
    for (const [key, { keyPlace }] of presentation.filter(([key]) => !PRESENTATION_KEYS.includes(key))) {
      const hint = report.suggest(key, PRESENTATION_KEYS) ?? "Move it under 'interaction_spec'.";
      report.add('unknown_key', keyPlace, `Unknown key ${excerpt(key)} in 'presentation'`, hint);
    }
  }
  return parameters;
}

function liftedName(key: string, type: string): string | undefined {
  if (LIFTED_KEYS.transform.includes(key)) return type === 'transform' ? key : undefined;
  if (!LIFTED_KEYS.vote.includes(key) || type === 'vote') return key;
  return type === 'parallel' ? `vote_param_${key}` : undefined;
}
