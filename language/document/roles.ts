import { z } from 'zod';
import { eventRouteSchema, roleSchema } from '../../schemas/document.js';
import { DEFAULT_LIMITS } from '../../schemas/limits.js';
import type { EventRoute, Role } from '../../schemas/plan.js';
import { parseList } from '../items.js';
import { excerpt, insideQuotes } from '../text.js';
import { placeOf } from './draft.js';
import { defined, mapsUnder, readFields, sourceText } from './fields.js';
import { Report, type Place } from './report.js';
import { nodeAt, toData, type MapNode } from './tree.js';
import { readYaml } from './yaml.js';

type WrittenRoutes = NonNullable<z.output<typeof roleSchema>['event_routes']>;

export function readRoles(root: MapNode, report: Report): Role[] {
  const roles = new Map<string, Role>();
  for (const node of mapsUnder(root, 'roles', report)) {
    const role = readRole(node, report);
    if (role.id === '') report.add('missing_key', node, "A role needs an 'id'", "Add 'id: <name>'.");
    else if (roles.has(role.id)) {
      const message = `The role ${excerpt(role.id)} is declared twice, and this one is ignored`;
      report.add('duplicate_role_id', nodeAt(node, 'id') ?? node, message);
    } else roles.set(role.id, role);
  }
  return [...roles.values()];
}

function readRole(node: MapNode, report: Report): Role {
  const fields = readFields(node, roleSchema, report, { subject: 'a role' });
  const place = (...path: string[]) => placeOf({ node, place: node }, ...path);
  const filled = <T extends { length: number }>(value: T | undefined) => (value?.length ? value : undefined);
  const id = fields.id || fields.name || '';
  const ownRoutes = typeof fields.event_routes === 'string' ? fields.event_routes.trim() : fields.event_routes;
  const routes = filled(ownRoutes) ?? fields.extensions?.event_routes;
  const routesPlace = filled(ownRoutes) ? place('event_routes') : place('extensions', 'event_routes');
  return defined({
    id,
    name: fields.name || id,
    agentKind: fields.agent_kind === 'workflow.role-agent' ? undefined : filled(fields.agent_kind),
    systemPrompt: filled(fields.system_prompt),
    provider: filled(fields.provider),
    model: filled(fields.model),
    temperature: fields.temperature,
    maxTokens: fields.max_tokens,
    maxToolRounds: fields.max_tool_rounds,
    maxHistoryMessages: fields.max_history_messages,
    connectors: filled(listOf(fields.connectors)),
    allowedTools: readTools(fields.allowed_tools, place('allowed_tools'), report),
    toolSets: readTools(fields.tool_sets, place('tool_sets'), report),
    eventModules: filled(listOf(fields.event_modules)) ?? filled(listOf(fields.extensions?.event_modules)),
    eventRoutes: routes === undefined ? undefined : filled(readEventRoutes(routes, routesPlace, report)),
  });
}

function listOf(names: string | string[] | undefined): string[] | undefined {
  return typeof names === 'string' ? parseList(names) : names?.filter((name) => name !== '');
}

export function readTools(names: string | string[] | undefined, place: Place, report: Report): string[] | undefined {
  const seen = new Set<string>();
  return listOf(names)?.filter((name) => {
    const isRepeat = seen.has(name.toLowerCase());
    if (isRepeat) report.add('duplicate_tool', place, `${excerpt(name)} is listed twice`);
    seen.add(name.toLowerCase());
    return !isRepeat;
  });
}

function readEventRoutes(routes: WrittenRoutes, place: Place, report: Report): EventRoute[] {
  return (typeof routes === 'string' ? entriesOfText(routes) : routes).flatMap((entry) => {
    const line = typeof entry === 'string' ? entry : `${entry.when} -> ${entry.to}`;
    const [, field, rest = ''] = /^event\.(type|step_type)\s*==(.*)$/s.exec(line.trim()) ?? [];
    const [equals, module] = rest.split('->').map((part) => insideQuotes(part.trim()) ?? part.trim());
    if (equals && module) return [{ field: field === 'type' ? field : 'step_type', equals, module }];
    const hint = "Write 'event.type == <type> -> <module>'.";
    report.add('ignored_value', place, `The event route ${excerpt(line)} cannot be read, and is ignored`, hint);
    return [];
  });
}

/** The text is either YAML for a list of routes, or one route a line. */
function entriesOfText(text: string): Exclude<WrittenRoutes, string> {
  const node = readYaml(new Report(text), DEFAULT_LIMITS);
  const list = z.array(z.union([z.string(), eventRouteSchema])).safeParse(node && toData(node, sourceText));
  return list.data ?? text.split('\n').filter((line) => !/^(#|$)/.test(line.trim()));
}
