// From the YAML of a version 2 file to a checked plan.
import type { Plan, PlanStep } from '../../schemas/plan.js';
import { FILE_KEYS } from '../../schemas/v2/file.js';
import type { V2Workflow } from '../../schemas/v2/plan.js';
import type { Loading } from '../document/draft.js';
import { defined } from '../document/fields.js';
import type { MapNode, YamlNode } from '../document/tree.js';
import { NO_SURROUNDINGS } from '../typed/finding.js';
import { checkInPlace } from './check/file.js';
import type { Finding } from './check/site.js';
import { offsetInSource } from './read/position.js';
import { refuseCutTexts } from './read/quoting.js';
import { copyOf, Reader } from './read/reader.js';
import { Spot } from './read/spot.js';

/** What `FILE_KEYS` reads as. */
interface Written extends V2Workflow, Pick<Plan, 'name' | 'description' | 'whenToUse' | 'budget'> {
  steps: PlanStep[];
  onFailure?: { maxAttempts?: number; notify?: string };
  allowedTools?: string[];
  deniedTools?: string[];
  recordSteps?: boolean;
}

/** Gives as much of a plan as could be read. It may be run only if the report has no errors. */
export function loadVersion2(written: MapNode, { report, options }: Loading): Plan {
  refuseCutTexts(written, report);
  const root = copyOf(written);
  // It would take over a run of version 1, in the middle.
  if (options.generated)
    report.add('unsupported_feature', root, 'A generated workflow must be of version 1', "Remove 'version: 2'.");
  const reader = new Reader(report, options.extraStepTypes ?? []);
  const plan = planOf(reader.readMap(root, { keys: FILE_KEYS }, 'the file', new Spot(report)) as unknown as Written);

  const { surroundings = NO_SURROUNDINGS, configured = surroundings.configured, knownWorkflows } = options;
  const findings = checkInPlace(plan, { ...surroundings, configured }, { knownWorkflows, skipped: reader.skipped });
  for (const finding of findings) {
    const { code, step, field, message, hint, isWarning } = finding;
    const at = offsetOf(finding, (step && reader.nodes.get(step)) ?? root, report.source);
    report.add(code, { at, stepId: step?.id, field: field.join('.') }, message, hint, isWarning ? 'warning' : 'error');
  }
  return plan;
}

function planOf(file: Written): Plan {
  const { name, description, whenToUse, steps, budget, onFailure, allowedTools, deniedTools } = file;
  const { input, output, returns, recordSteps = true } = file;
  return defined<Plan>({
    name,
    description,
    whenToUse,
    roles: [],
    steps,
    v2: defined({ input, output, returns }),
    reads: [],
    budget,
    onFailure: onFailure && defined({ maxForks: onFailure.maxAttempts ?? 0, notify: onFailure.notify }),
    recordSteps,
    toolPolicy: (allowedTools ?? deniedTools) && { allow: allowedTools ? [allowedTools] : [], deny: deniedTools ?? [] },
  });
}

/** What is missing is reported at the nearest thing that is written. */
function offsetOf({ field, after, isAboutKey }: Finding, owner: MapNode, source: string): number {
  let [node, keyAt]: [YamlNode, number] = [owner, owner.at];
  for (const key of field) {
    const entry: { keyAt: number; node: YamlNode } | undefined =
      node.kind === 'map' ? node.entries.get(key) : undefined;
    const inner: YamlNode | undefined = node.kind === 'list' ? node.items[Number(key)] : entry?.node;
    if (inner) [node, keyAt] = [inner, entry?.keyAt ?? inner.at];
    else if (node.kind !== 'scalar') return keyAt;
  }
  if (isAboutKey) return keyAt;
  return node.kind === 'scalar' && after !== undefined ? offsetInSource(source, node, after) : node.at;
}
