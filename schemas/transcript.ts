import type { ToolAnswer, ToolUse } from './calls.js';
import type { FileRef } from './files.js';
import type { Json } from './plan.js';

export type StoredMessage =
  | { role: 'user'; text: string; files?: FileRef[] }
  /** `native` is what the provider needs back on the next turn, such as signed reasoning. */
  | { role: 'assistant'; text: string; toolUses?: ToolUse[]; native?: Json }
  | { role: 'tool'; answers: ToolAnswer[] };

/** One model call: what was said to the model, and its reply. */
export interface Turn {
  id: string;
  previousId?: string;
  system?: string;
  messages: StoredMessage[];
}
