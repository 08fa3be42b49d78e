import type { FileRef } from '../schemas/files.js';
import type { Scope } from './scope.js';

/** A step's files: the run's, or inside a `foreach` over them the item's own. */
export const filesOf = ({ files, run }: Scope): FileRef[] => files ?? run.state.start.files ?? [];
