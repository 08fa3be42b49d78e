// The entry of the workflow bundle. A run's workflow type is its own name, which the default export catches.
export { lease } from './lease.js';
export { run as default } from './run.js';
export { scheduleFire } from './schedule-fire.js';
