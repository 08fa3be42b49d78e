import { destination, pino } from 'pino';

/** On stderr, because stdout holds a run's output. */
export const log = pino(
  { level: process.env.FERMATA_LOG_LEVEL || 'warn', base: undefined, formatters: { level: (level) => ({ level }) } },
  destination({ dest: 2, sync: true }),
);
