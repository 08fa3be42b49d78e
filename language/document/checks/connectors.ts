import { connectorCallSchema, secureConnectorCallSchema } from '../../../schemas/steps/integration.js';
import { literal, usesOf, written, type Draft, type Use } from '../draft.js';

const { approvalPolicy, method, body, form, headers, payloadTemplate } = connectorCallSchema.parameters;

export function checkConnectors(draft: Draft): void {
  const { report } = draft;
  for (const use of usesOf(draft, connectorCallSchema, secureConnectorCallSchema)) {
    const policy = written(use, approvalPolicy);
    if (policy?.text.trim().toLowerCase() === 'required') {
      const message = "'approval.policy: required' needs a remote approval service, which Fermata does not have";
      report.add('unsupported_feature', policy.place, message, "Put a 'human_approval' step before the call.");
    }
    if (payloadModeOf(use)?.endsWith('template') && sendsInput(use) && !written(use, headers)) {
      const message = 'Without a template the input is the template, so text from an earlier step can name a secret';
      report.add('missing_secret_template', use.place, message);
    }
  }
}

export function isRead(call: Use): boolean {
  return /^(GET|HEAD)$/i.test(literal(call, method) ?? '');
}

export function sendsInput(call: Use): boolean {
  if (isRead(call) || written(call, body) || written(call, form)) return false;
  const mode = payloadModeOf(call) ?? '';
  return mode.endsWith('template') ? !written(call, payloadTemplate) : mode === 'input' || mode === 'inherit';
}

function payloadModeOf(call: Use): string | undefined {
  const schema = call.schema === secureConnectorCallSchema ? secureConnectorCallSchema : connectorCallSchema;
  return literal(call, schema.parameters.payloadMode);
}
