// Version 2's `code` step.
import { CallError, type RequestOf } from '../../schemas/calls.js';
import { LIMITS } from './code-execute.js';
import { runJavaScript } from './sandbox.js';

/** `JSON.stringify` would quietly turn these into null or `{}`. */
const REFUSING_WHAT_IS_NOT_JSON = `(key, value) => {
  const isLost = typeof value === 'number' ? !Number.isFinite(value) : typeof value === 'function' || value instanceof Map || value instanceof Set || value instanceof Promise;
  if (isLost) throw new TypeError('the result is not JSON: ' + (key && '"' + key + '" is ') + (typeof value === 'number' ? value : 'a ' + value.constructor.name));
  return value;
}`;

/** Runs `code` as the body of a function of `args`, and gives the JSON of what it returns. */
export async function runFunction(
  { code, args, timeoutMs }: RequestOf<'code'>,
  outputBytes: number,
  signal: AbortSignal,
  owner?: string,
): Promise<string> {
  // The body begins on the first line, so that errors count lines as the author does. Only the result goes to stdout.
  const script = `const fermata = { give: console.log, write: JSON.stringify }; console.log = console.info = console.debug = console.error; fermata.result = await (async function (args, fermata) { ${code}
})(JSON.parse(${JSON.stringify(args)}));
fermata.give(fermata.write(fermata.result ?? null, ${REFUSING_WHAT_IS_NOT_JSON}));`;
  const limits = { ...LIMITS, timeMs: timeoutMs ?? LIMITS.timeMs, outputBytes };
  const { stdout, error } = await runJavaScript(script, limits, signal, owner);
  if (error === undefined) return stdout.trimEnd();
  const isLate = error.includes(`ran for more than ${limits.timeMs}ms`);
  // A line past the body's last is the wrapper's.
  const message = error.replace(/ \(line (\d+)\)$/, (place, line) =>
    Number(line) > code.split('\n').length ? '' : place,
  );
  throw new CallError({ code: isLate ? 'TIMEOUT' : 'CODE_FAILED', message: message.slice(0, 1000) });
}
