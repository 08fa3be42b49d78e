import { ARGUMENT_KEYS, isCredentialName, PROXY_TOOL } from '../../../schemas/capability.js';
import { toolCallSchema } from '../../../schemas/steps/ai.js';
import { isProxyTool } from '../../admission/call-sites.js';
import { segments } from '../../expression/syntax.js';
import { tryParseJson } from '../../json/parse.js';
import { excerpt } from '../../text.js';
import { type Draft, hasExpression, keyPlaceOf, type Use, written } from '../draft.js';
import type { Report } from '../report.js';
import { nodeAt } from '../tree.js';

const { tool, arguments: toolArguments } = toolCallSchema.parameters;
const ROUTE_KEY =
  /^(slug|service(_?(id|slug))?|user_?service_?id|method|path(_?template)?|url|(endpoint|operation)_?id|contract_?digest)$/i;
const DECLARATION = 'workflow_external_capability_declaration_invalid';
const MIGRATION = 'nyxid_operation_authoring_migration_required';
const INVALID_ARGUMENT = 'nyxid_operation_argument_invalid';

export function checkServiceCalls({ steps, report }: Draft): void {
  for (const step of steps) {
    const toolCalls = [step, ...step.subSteps].filter(({ schema }) => schema === toolCallSchema);
    for (const call of toolCalls) checkToolName(call, report);
    const serviceCalls = toolCalls.filter((call) => isProxyTool(written(call, tool)?.text));
    for (const call of serviceCalls) checkArguments(call, report);

    if (serviceCalls.length === 0) {
      for (const key of ['capability', 'response_projection'].filter((key) => nodeAt(step.node, key)))
        report.add(DECLARATION, keyPlaceOf(step, key), `'${key}' belongs on a call of the tool ${PROXY_TOOL}`);
    } else if (!nodeAt(step.node, 'capability')) {
      const message = `A call of ${PROXY_TOOL} needs a 'capability' that names its route`;
      report.add('nyxid_operation_selection_required', step.place, message);
    }
  }
}

function checkToolName(call: Use, report: Report): void {
  const name = written(call, tool);
  if (name === undefined) return;
  if (hasExpression(name.text)) {
    report.add(
      DECLARATION,
      name.place,
      "A tool's name must be fixed text",
      "Choose between tools with a 'switch' step.",
    );
  } else if (/^nyxid_.*__/i.test(name.text.trim())) {
    report.add(MIGRATION, name.place, `The tool ${excerpt(name.text)} has a route in its name`);
  }
}

function checkArguments(call: Use, report: Report): void {
  const given = written(call, toolArguments);
  if (given === undefined) return;
  const { place, value } = given;
  const args = tryParseJson(typeof value === 'string' ? withoutExpressions(value) : value.json);
  if (args?.kind !== 'object') {
    const message = 'The arguments must be a JSON object even before their expressions are filled in';
    report.add(INVALID_ARGUMENT, place, message, `Put each expression inside a string, as in "\${json(input)}".`);
    return;
  }
  for (const key of args.members.keys()) {
    const at = { ...place, find: key };
    if (ROUTE_KEY.test(key)) report.add(MIGRATION, at, `The argument ${excerpt(key)} names a route`);
    else if (!ARGUMENT_KEYS.includes(key))
      report.add(INVALID_ARGUMENT, at, `Unknown argument ${excerpt(key)}`, report.suggest(key, ARGUMENT_KEYS));
  }
  const headers = args.members.get('headers');
  for (const name of headers?.kind === 'object' ? [...headers.members.keys()].filter(isCredentialName) : []) {
    const hint = "Remove it: Fermata adds the service's credential itself.";
    report.add(INVALID_ARGUMENT, { ...place, find: name }, `The header ${excerpt(name)} carries a credential`, hint);
  }
}

/** An expression may hold quotes of its own. Its stand-in is valid only inside a string. */
function withoutExpressions(text: string): string {
  try {
    return Array.from(segments(text), (segment) => ('body' in segment ? '_' : segment.text)).join('');
  } catch {
    return text;
  }
}
