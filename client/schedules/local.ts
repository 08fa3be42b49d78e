import { randomUUID } from 'node:crypto';
import { timetableOf } from '../../language/cron/timetable.js';
import type { Caller } from '../../schemas/run.js';
import type { FireReceipt, ScheduleReceipt } from '../../schemas/schedules.js';
import type { Schedule } from '../../store/schedules.js';
import type { Services } from '../services.js';
import { fire, identifyFire } from './fire.js';
import type { ScheduleOperations } from './operations.js';
import { clockWarnings, previewSchedule } from './preview.js';
import { createSchedule, putSchedule, refuseIfConfigured } from './save.js';
import { remove, setState, temporalIdOf, trigger } from './temporal.js';
import { listSchedules, requireSchedule, showSchedule } from './view.js';

export function scheduleOperations(services: Services, caller: Caller): ScheduleOperations {
  const { scope } = caller;
  const existing = async (scheduleId: string) => (await requireSchedule(services, { scope, scheduleId })).schedule;
  const saved = (schedule: Schedule) => ({ ...receipt(schedule), warnings: clockWarnings(timetableOf(schedule)) });
  const toggle = (enabled: boolean) => async (scheduleId: string, note?: string) => {
    const schedule = await existing(scheduleId);
    await setState(services, schedule, { enabled, note });
    return receipt(schedule);
  };
  return {
    create: async (body) => saved(await createSchedule(services, caller, body.scheduleId ?? randomUUID(), body)),
    put: async (scheduleId, body) => saved(await putSchedule(services, caller, scheduleId, body)),
    get: (scheduleId) => showSchedule(services, { scope, scheduleId }),
    list: (query = {}) => listSchedules(services, scope, query),
    enable: toggle(true),
    disable: toggle(false),
    async delete(scheduleId) {
      const schedule = await existing(scheduleId);
      refuseIfConfigured(schedule);
      await remove(services, schedule);
      await services.store.schedules.delete(schedule);
      return receipt(schedule);
    },
    runNow: async (scheduleId) => runNow(services, await existing(scheduleId)),
    preview: (body) => Promise.resolve(body).then(previewSchedule),
  };
}

/** Only Temporal can skip or queue a fire, and it counts in seconds. Any other starts here, before the reply. */
async function runNow(services: Services, schedule: Schedule): Promise<FireReceipt> {
  const mayOverlap = schedule.overlap === 'allow';
  const plannedAtMs = mayOverlap ? Date.now() : Math.floor(Date.now() / 1000) * 1000;
  if (mayOverlap) await fire(services, schedule, { plannedAtMs, manual: true });
  else await trigger(services, schedule, plannedAtMs);
  const identity = identifyFire(schedule, plannedAtMs);
  return { ...receipt(schedule, identity.commandId), ...identity };
}

function receipt(schedule: Schedule, commandId: string = randomUUID()): ScheduleReceipt {
  return {
    scheduleId: schedule.scheduleId,
    scheduleActorId: temporalIdOf(schedule),
    accepted: true,
    commandId,
    correlationId: commandId,
    ackedAt: new Date().toISOString(),
  };
}
