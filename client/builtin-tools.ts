import { documentExtract } from '../integrations/files/document-extract.js';
import { resourceFetch } from '../integrations/services/resource-fetch.js';
import type { ToolSet } from '../integrations/tools/tool.js';
import type { Services } from './services.js';
import { workflowToolSets } from './toolset/within-runs.js';

/** The built-in tools that need the store or the operations. `services` gives them once they are open. */
export function builtinTools(services: () => Services): ToolSet[] {
  return [{ list: () => [documentExtract(services()), resourceFetch(services())] }, ...workflowToolSets(services)];
}
