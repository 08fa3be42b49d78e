import type { StopBody } from '../../schemas/signals.js';
import type { RunRecord } from '../../store/run-record.js';
import { stopOrClose } from './closing.js';
import { launch } from './launch.js';
import { runEnded } from './lookup.js';
import type { Services } from '../services.js';

export async function stopRun(services: Services, run: RunRecord, body: StopBody = {}): Promise<void> {
  const { runs, waits } = services.store;
  if (run.phase === 'starting') await launch(services, run);
  await waits.setAnswered(run.runId, undefined, true);
  const wasOpen = await stopOrClose(services, run, body).catch(async (error: unknown) => {
    await waits.setAnswered(run.runId, undefined, false);
    throw error;
  });
  if (!wasOpen && (await runs.find(run.runId))?.status !== 'stopped') throw runEnded(run.runId);
}
