import type { Draft } from '../draft.js';
import { checkIds, checkRoutes } from './routes.js';

/** Each looks at a whole draft, which may be incomplete, and changes nothing but its report. */
export const CHECKS: readonly ((draft: Draft) => void)[] = [checkIds, checkRoutes];
