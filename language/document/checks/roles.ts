import { llmCallSchema } from '../../../schemas/steps/ai.js';
import { parseList } from '../../items.js';
import { excerpt } from '../../text.js';
import { hasExpression, keyPlaceOf, placeOf, written, type Draft, type Use } from '../draft.js';
import type { Place } from '../report.js';
import { nodeAt, textOf } from '../tree.js';

const asksModel = ({ type }: Use) => ['llm_call', 'evaluate', 'reflect'].includes(type);

export function checkRoles({ plan, steps, report }: Draft): void {
  const declared = new Set(plan.roles.map(({ id }) => id));
  const check = (id: string, place: Place) => {
    if (declared.has(id)) return;
    report.add('unknown_role', place, `The role ${excerpt(id)} is not declared`, report.suggest(id, declared));
  };
  for (const step of steps) {
    const { role } = step.step;
    if (role !== undefined) check(role, placeOf(step, nodeAt(step.node, 'target_role') ? 'target_role' : 'role'));

    // Workers that ask no model are only labels, for `${worker}`.
    const asking = step.subSteps.filter(asksModel);
    for (const { roles, prefix } of step.subSteps) {
      if (roles === undefined || hasExpression(textOf(roles.value))) continue;
      if (!asking.some((use) => use.prefix.startsWith(prefix))) continue;
      for (const id of parseList(textOf(roles.value))) check(id, { ...roles.place, find: id });
    }
  }
}

const ASKS_FOR_TOOLS = /\b(?:use|using|call|invoke)\b[^.\n]{0,40}\btools?\b/i;
const FORBIDS_TOOLS = /\b(?:not|never|no|without|don't)\b[^.\n]{0,40}\btools?\b/i;
const expectsTools = (prompt = '') => ASKS_FOR_TOOLS.test(prompt) && !FORBIDS_TOOLS.test(prompt);

export function checkTools({ plan, steps, report }: Draft): void {
  const roles = new Map(plan.roles.map((role) => [role.id, role]));
  const eager = new Set(plan.roles.filter((role) => role.maxToolRounds || expectsTools(role.systemPrompt)));
  for (const draft of steps) {
    const { step } = draft;
    const hasOwnTools = (step.allowedTools ?? step.toolSets) !== undefined;
    const mayUseTools = [draft, ...draft.subSteps].some((use) => asksModel(use) || !use.schema);
    if (hasOwnTools && !mayUseTools && step.children === undefined) {
      const place = keyPlaceOf(draft, step.allowedTools ? 'allowed_tools' : 'tool_sets');
      report.add('ignored_key', place, `This '${step.type}' step asks no model, so it has no use for a list of tools`);
    }
    const role = roles.get(step.role ?? 'assistant');
    if (draft.schema !== llmCallSchema || hasOwnTools || (role?.allowedTools ?? role?.toolSets)) continue;
    if ((role && eager.has(role)) || expectsTools(written(draft, llmCallSchema.parameters.prefix)?.text)) {
      report.add('no_tools', draft.place, 'The model seems meant to call tools, but is given none');
    }
  }
}
