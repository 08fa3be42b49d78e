import { z } from 'zod';

const MIB = 1024 * 1024;
const limit = (value: number, description: string) => z.int().positive().default(value).describe(description);

export const limitsSchema = z.strictObject({
  max_file_bytes: limit(MIB, 'Size of a workflow file, also after aliases are expanded.'),
  max_file_nodes: limit(10_000, 'YAML nodes in a workflow file, also after aliases are expanded.'),
  max_file_depth: limit(64, 'Nesting of YAML in a workflow file.'),
  max_value_bytes: limit(16 * MIB, "A run's input, or one step's output."),
  max_uploads: limit(20, 'Files sent with one run.'),
  max_upload_bytes: limit(10 * MIB, 'Size of one such file.'),
  max_upload_total_bytes: limit(50 * MIB, 'Size of all the files in one request.'),
  max_steps: limit(1_000_000, 'Steps executed in one run, counting sub-steps and retries.'),
  max_items: limit(100_000, 'Items in one fan-out.'),
  max_workflow_depth: limit(8, 'Nesting of workflows.'),
  max_active_children: limit(64, 'Child runs that one run has in flight.'),
  max_active_calls: z
    .int()
    .positive()
    .max(1500)
    .default(500)
    .describe('Calls that one run has in flight, however its fan-outs nest.'),
  max_compensation_ms: limit(300_000, 'Time for a whole rollback in version 1.'),
  max_stuck_ms: limit(600_000, "Time for which a run's workflow task may keep failing before the run is failed."),
  max_silence_ms: z
    .int()
    .min(2000)
    .default(8_000)
    .describe('How long a call may show no sign of life before its worker counts as lost.'),
  max_history_events: limit(4_000, "Events in a run's Temporal history before it continues as new."),
});
export type Limits = z.infer<typeof limitsSchema>;

export const DEFAULT_LIMITS: Limits = limitsSchema.parse({});
