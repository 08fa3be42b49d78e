import { Context } from '@temporalio/activity';

const HEARTBEAT_MS = 500;

/** Heartbeats show that the worker lives, and their replies bring the news that the activity is cancelled. */
export function heartbeating<Request, Reply>(
  activity: (request: Request) => Promise<Reply>,
): (request: Request) => Promise<Reply> {
  return async (request) => {
    const context = Context.current();
    const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await activity(request);
    } finally {
      clearInterval(timer);
    }
  };
}
