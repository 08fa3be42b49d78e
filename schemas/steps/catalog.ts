import * as ai from './ai.js';
import * as composition from './composition.js';
import * as control from './control.js';
import * as data from './data.js';
import * as human from './human.js';
import * as integration from './integration.js';
import type { StepSchema } from './step-schema.js';

export const STEP_SCHEMAS: readonly StepSchema[] = [
  data.assignSchema,
  data.transformSchema,
  data.retrieveFactsSchema,
  data.guardSchema,
  control.conditionalSchema,
  control.switchSchema,
  control.whileSchema,
  control.delaySchema,
  control.checkpointSchema,
  control.emitSchema,
  control.cacheSchema,
  ai.llmCallSchema,
  ai.evaluateSchema,
  ai.reflectSchema,
  ai.toolCallSchema,
  composition.parallelSchema,
  composition.raceSchema,
  composition.foreachSchema,
  composition.mapReduceSchema,
  composition.voteSchema,
  composition.makerVoteSchema,
  composition.workflowCallSchema,
  composition.workflowYamlValidateSchema,
  composition.dynamicWorkflowSchema,
  human.humanInputSchema,
  human.humanApprovalSchema,
  human.secureInputSchema,
  human.waitSignalSchema,
  human.notifySchema,
  integration.connectorCallSchema,
  integration.secureConnectorCallSchema,
  integration.leaseSchema,
  integration.selfRescheduleSchema,
];

const byName = new Map(
  STEP_SCHEMAS.flatMap((schema) =>
    [schema.type, ...Object.keys(schema.aliases ?? {})].map((name) => [name, schema] as const),
  ),
);

/** The built-in step type with this name or alias. */
export function findStepSchema(name: string): StepSchema | undefined {
  return byName.get(name.trim().toLowerCase());
}
