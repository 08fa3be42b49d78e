// The workflows' thread takes half a second to load the SDK, which it can do while this one loads the rest.
import { Worker as Thread } from 'node:worker_threads';
import { compiled } from './compiled.js';

const startThread = () =>
  new Thread(compiled('workers/workflow-thread.js'), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 16 },
  });

let earlyThread: Thread | undefined;

export function startThreadEarly(): void {
  earlyThread ??= startThread().on('error', () => (earlyThread = undefined));
  earlyThread.unref();
}

export function takeThread(): Thread {
  const thread = earlyThread ?? startThread();
  earlyThread = undefined;
  thread.ref();
  return thread;
}
