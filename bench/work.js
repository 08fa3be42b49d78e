// The work, which is the same for every contestant.
export const CALLS = 10;
export const PURE_STEPS = 100;
export const INPUT = '{"order":1042}';

/** What each kind of run must give. The server echoes a POST. */
export const OUTPUTS = { posts: INPUT, gets: '{"stock":7}', pure: `${PURE_STEPS}` };

export async function call(url, method, body) {
  const reply = await fetch(
    url,
    method === 'GET' ? {} : { method, body, headers: { 'content-type': 'application/json' } },
  );
  if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
  return reply.text();
}

export const connector = (url) => ({
  name: 'api',
  type: 'http',
  http: { baseUrl: url, allowedMethods: ['GET', 'POST'], allowedPaths: ['/'] },
});

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Does `work` `count` times, `inFlight` at once, and gives how long each took. */
export async function repeat(count, inFlight, work) {
  const durationsMs = [];
  let begun = 0;
  const lane = async () => {
    while (begun++ < count) {
      const startedAt = performance.now();
      await work();
      durationsMs.push(performance.now() - startedAt);
    }
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  return durationsMs;
}
