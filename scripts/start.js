import { bootstrap } from './bootstrap.js';

bootstrap();

// npm moves to the package's folder, but relative paths are meant from where the user stands.
if (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
if (process.argv.length === 2) process.argv.push('dev');

// In this process, so that signals, the terminal and the exit code need no forwarding.
await import('../dist/cli/main.js');
