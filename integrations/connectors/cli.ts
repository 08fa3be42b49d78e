import { resolve } from 'node:path';
import { CallError } from '../../schemas/calls.js';
import type { Config } from '../../schemas/config.js';
import type { ConnectorOf } from '../../schemas/connectors.js';
import { excerpt, refusal, tooLarge } from '../tools/failure.js';
import { checkAllowed, checkInputKeys, notAllowed, type Connector } from './connector.js';
import { HAS_PROCESS_GROUPS, KILL_AFTER_MS, superviseGroup } from './process-group.js';
import { readSettings } from './settings.js';

/** What a program needs to run. The rest of the worker's environment holds its credentials. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA)$/i;

export function cliConnector({ cli }: ConnectorOf<'cli'>, { baseDir, limits }: Config): Connector {
  const command = cli.command.includes('/') ? resolve(baseDir, cli.command) : cli.command;
  return {
    annotationPrefix: 'connector.cli',
    async call(call) {
      const { payload, annotations, context } = call;
      annotations['connector.cli.command'] = cli.command;
      annotations['connector.cli.operation'] = call.operation;
      const operation = checkAllowed('operation', call.operation, cli.allowedOperations);
      if (operation.startsWith('-') && cli.allowedOperations.length === 0) {
        throw notAllowed(
          `the operation '${operation}' would be read as an option; list it under \`allowedOperations\``,
        );
      }
      if (operation.includes('\0')) throw notAllowed('the operation holds a NUL character');
      checkInputKeys(payload, cli.allowedInputKeys);

      const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
      const env = { ...Object.fromEntries(inherited), ...(await readSettings(cli.environment, baseDir)) };
      const { execa } = await import('execa');
      context.signal.throwIfAborted();
      call.markSent();
      const program = execa(command, operation === '' ? cli.fixedArguments : [...cli.fixedArguments, operation], {
        cwd: resolve(baseDir, cli.workingDirectory ?? ''),
        env,
        extendEnv: false,
        input: payload ?? '',
        encoding: 'buffer',
        maxBuffer: limits.max_value_bytes,
        stripFinalNewline: false,
        detached: HAS_PROCESS_GROUPS,
        cancelSignal: HAS_PROCESS_GROUPS ? undefined : context.signal,
        forceKillAfterDelay: KILL_AFTER_MS,
        reject: false,
      });
      const result = await superviseGroup(program, context.signal);

      const { exitCode, signal } = result;
      if (exitCode !== undefined) annotations['connector.cli.exit_code'] = String(exitCode);
      if (result.isMaxBuffer) throw tooLarge("the program's output", limits.max_value_bytes);
      if (exitCode === 0) return new TextDecoder().decode(result.stdout);
      if (signal)
        throw new CallError({ code: 'PROCESS_FAILED', message: `process was ended by ${signal}`, uncertain: true });
      if (exitCode === undefined)
        throw refusal('PROCESS_FAILED', `cannot start '${cli.command}': ${result.originalMessage}`);
      const stderr = excerpt(new TextDecoder().decode(result.stderr), context.masker);
      throw new CallError({
        code: 'PROCESS_FAILED',
        message: `process exited with code ${exitCode}${stderr && `: ${stderr}`}`,
      });
    },
  };
}
