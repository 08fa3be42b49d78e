import { notifySchema } from '../../../schemas/steps/human.js';
import { usesOf, written, type Draft } from '../draft.js';

const { interaction, template } = notifySchema.parameters;

export function checkNotices(draft: Draft): void {
  for (const use of usesOf(draft, notifySchema)) {
    if ([interaction, template].filter((payload) => written(use, payload)).length === 1) continue;
    const message = "'notify' fails without exactly one of 'interaction_spec' and 'interaction_template_spec'";
    draft.report.add('missing_parameter', use.place, message, "Write 'interaction_spec: {title: ..., body: ...}'.");
  }
}
