// Kysely is 264 modules, which Node loads in half the time as CommonJS. Only its types are imported from the package itself.
import { createRequire } from 'node:module';
import type * as Package from 'kysely';

export const kysely = createRequire(import.meta.url)('kysely') as typeof Package;
export const { sql } = kysely;
