// `--confirm`: shows what some files may call, and confirms it.
import { randomUUID } from 'node:crypto';
import { confirmationsOf, previewItems } from '../client/admission/terms.js';
import { callSitesOf } from '../language/admission/call-sites.js';
import type { Confirmation, ExecutionMode } from '../schemas/admission.js';
import type { Plan } from '../schemas/plan.js';
import { printError } from './terminal/output.js';
import { formatTable } from './terminal/table.js';

/** Each list of plans becomes one revision, named for its first. */
export function confirmCalls(revisions: Plan[][], mode: ExecutionMode = 'interactive'): Confirmation[] {
  const plans = revisions.flat();
  const authored = previewItems(plans, mode).map((item) => [
    item.callSiteId,
    item.userServiceId,
    `${item.method.toUpperCase()} ${item.pathTemplate}`,
    item.effectiveRisk,
    item.approvalRequired ? 'each call' : 'none',
  ]);
  const published = plans
    .flatMap(callSitesOf)
    .flatMap(({ callSiteId, selector: { nyxid_operation: operation } = {} }) =>
      operation
        ? [
            [
              callSiteId,
              operation.user_service_id,
              `endpoint ${operation.endpoint_id}`,
              'by its method',
              'if it writes',
            ],
          ]
        : [],
    );
  const rows = [...authored, ...published];
  for (const line of rows.length === 0
    ? ['There is no call to a service to confirm.']
    : formatTable([['CALL', 'SERVICE', 'REQUEST', 'RISK', 'APPROVAL'], ...rows]).split('\n'))
    printError(line);
  return revisions.flatMap((revision) =>
    confirmationsOf(previewItems(revision, mode), { workflowId: revision[0]?.name ?? '', revisionId: randomUUID() }),
  );
}
