import { spawnSync } from 'node:child_process';
import { inRoot, isBuilt, isConsoleBuilt, isInstalled, root } from './checkout.js';

/** All output goes to stderr: stdout belongs to the command that the user asked for. */
export function runOrExit(command, args, options) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (error) console.error(error.message);
  if (status !== 0) process.exit(status ?? 1);
}

function requireSupportedNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 20 || (major === 20 && minor >= 19)) return;
  console.error(`Fermata needs Node.js 20.19 or later, and this is ${process.version}.`);
  process.exit(2);
}

/** Installs and builds whatever is missing or out of date. */
export function bootstrap({ withConsole = false } = {}) {
  requireSupportedNode();
  if (!isInstalled()) {
    console.error('Installing dependencies…');
    // Native modules come prebuilt. Skipping scripts also skips `prepare`, which compiles declarations for packing.
    const flags = '--include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error';
    runOrExit(`npm install --no-save ${flags}`, [], { shell: true });
  }
  if (!isBuilt()) runOrExit(process.execPath, [inRoot('scripts/build.js')]);
  if (withConsole && !isConsoleBuilt()) runOrExit(process.execPath, [inRoot('scripts/build-console.js')]);
}
