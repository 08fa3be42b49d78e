import { EXIT } from './exit-codes.js';

/**
 * From this call on, the first Ctrl-C or SIGTERM settles the promise in place of ending the process, so that the command
 * can finish in order. A later one ends it at once.
 */
export function interruption(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    let firstAtMs: number | undefined;
    const onSignal = (signal: NodeJS.Signals) => {
      firstAtMs ??= Date.now();
      // npm passes on the signal that the terminal already sent, so one key press can arrive twice.
      if (Date.now() - firstAtMs > 300) process.exit(EXIT.interrupted);
      resolve(signal);
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}
