import type { Stack } from '../support/stack.js';

export const flow = (name: string, ...steps: object[]) => JSON.stringify({ name, steps }, null, 1);

export const authored = (method: string, path: string, more: object = {}) => ({
  nyxid_request: {
    user_service_id: 'desk',
    method,
    path_template: path,
    body_mode: ['POST', 'PUT'].includes(method) ? 'json' : 'none',
    response_mode: 'text',
    ...more,
  },
});

export const published = (endpoint: string, service = 'desk') => ({
  nyxid_operation: { user_service_id: service, endpoint_id: endpoint },
});

export const call = (id: string, capability: object | undefined, args: object | string = {}, more: object = {}) => ({
  id,
  type: 'tool_call',
  capability,
  parameters: { tool: 'nyxid_proxy', arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  ...more,
});

export const callChild = (id: string, workflow: string) => ({ id, type: 'workflow_call', parameters: { workflow } });

/** The gateway's routes for previewing, binding and starting. */
export function gatewayOf(stack: () => Stack) {
  async function send(method: string, path: string, body?: object) {
    const headers = { 'content-type': 'application/json' };
    const reply = await fetch(stack().url + path, { method, headers, body: JSON.stringify(body) });
    const json = await reply.json();
    return { status: reply.status, json, blocker: json.externalCapabilityReadiness?.blockers[0].code };
  }
  const preview = (workflowYaml: string, more: object = {}) =>
    send('POST', '/api/scopes/default/workflows:explicit-request-preview', {
      workflowYaml,
      workflowId: JSON.parse(workflowYaml).name,
      executionMode: 'interactive',
      ...more,
    });
  /** Previews and binds. `alter` may spoil the confirmations on the way. */
  async function bind(workflowYaml: string, more: object = {}, alter = (confirmations: object[]) => confirmations) {
    const previewed = await preview(workflowYaml, more);
    if (previewed.status !== 200) return previewed;
    const { workflowId, revisionId, items } = previewed.json;
    const confirmations = items.map(({ callSiteId, requestContractDigest, effectiveRisk: attestedRisk }) => ({
      ...{ callSiteId, requestContractDigest, attestedRisk, workflowId, revisionId },
    }));
    const body = { workflowYaml, revisionId, explicitRequestConfirmations: alter(confirmations), ...more };
    return send('PUT', `/api/scopes/default/workflows/${workflowId}`, body);
  }
  /** Runs a bound workflow to its end or its first wait. */
  const run = async (workflow: string, more: object = {}) =>
    (await send('POST', '/api/runs?wait=30', { workflow, ...more })).json;
  async function bindAndRun(yaml: string, more: object = {}) {
    const bound = await bind(yaml);
    if (bound.status !== 200) throw new Error(bound.json.message);
    return run(bound.json.workflowId, more);
  }
  return { send, preview, bind, run, bindAndRun };
}
