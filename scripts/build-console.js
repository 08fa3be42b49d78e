// Bundles the console into dist/console, unless that is up to date.
import { mkdirSync, writeFileSync } from 'node:fs';
import { lock } from 'proper-lockfile';
import { CONSOLE_MANIFEST, consoleInputs, inRoot, isConsoleBuilt } from './checkout.js';

async function buildConsole() {
  if (isConsoleBuilt()) return;
  console.error('Building the console…');
  const inputs = consoleInputs();
  // Vite takes React's development build whenever this says anything else.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({ root: inRoot('console') });
  writeFileSync(inRoot(CONSOLE_MANIFEST), inputs);
}

mkdirSync(inRoot('dist'), { recursive: true });
const release = await lock(inRoot(CONSOLE_MANIFEST), {
  realpath: false,
  stale: 60_000,
  retries: { retries: 3000, factor: 1, minTimeout: 100 },
});
await buildConsole().finally(release);
