import type { Config } from '../schemas/config.js';
import type { Engine, EngineOptions } from '../workers/engine.js';
import { printError } from './terminal/output.js';

/** Keeps an engine up while `use` runs. If the engine fails, so does the command. */
export async function withEngine<Result>(
  config: Config,
  options: EngineOptions,
  use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const { openEngine } = await import('../workers/engine.js');
  const engine = await openEngine(config, { onNotice: printError, ...options });
  try {
    return await Promise.race([use(engine), engine.failed]);
  } finally {
    await engine.close();
  }
}
