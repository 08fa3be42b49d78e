import { existsSync } from 'node:fs';
import { bootstrap, runOrExit } from './bootstrap.js';
import { inRoot } from './checkout.js';

bootstrap();
if (!existsSync(inRoot('bench/node_modules/.package-lock.json')))
  runOrExit('npm ci --ignore-scripts --no-audit --no-fund --loglevel=error', [], { shell: true, cwd: inRoot('bench') });
const { requirePrograms } = await import('./programs.js');
requirePrograms('initdb');
await import('../bench/main.js');
