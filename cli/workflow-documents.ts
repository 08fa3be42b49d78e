import type { Config } from '../schemas/config.js';
import { checkWorkflowFiles } from './workflow-files.js';

/** The texts to publish. Judging them is left to the engine, which knows its own plug-ins, tools and catalog. */
export async function readDocuments(paths: string[], config: Config) {
  const files = await checkWorkflowFiles(paths, config);
  return {
    documents: files.filter(({ source }) => source !== '').map(({ path, source }) => ({ path, yaml: source })),
    plans: files.flatMap(({ plan }) => plan ?? []),
    unreadable: files.filter(({ source }) => source === '').flatMap(({ issues }) => issues),
  };
}
