import { bootstrap } from './bootstrap.js';

if (process.argv.length === 2) process.argv.push('dev');

// Only these commands serve the console, and its build takes a while.
const isOptionOrValue = (word, index, words) => word.startsWith('-') || /^--[^=]+$/.test(words[index - 1] ?? '');
const serves = ['dev', 'api'].includes(process.argv.slice(2).find((...word) => !isOptionOrValue(...word)));
bootstrap({ withConsole: serves && !process.argv.some((word) => word === '--help' || word === '-h') });

// npm moves to the package's folder, but relative paths are meant from where the user stands.
if (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);

// npm passes a signal to the shell that it started, which dies without passing it on.
const shell = process.ppid;
const watch = setInterval(() => {
  if (process.ppid === shell || process.env.npm_lifecycle_event !== 'start') return;
  clearInterval(watch);
  process.kill(process.pid, 'SIGTERM');
}, 250).unref();

// In this process, so that the terminal and the exit code need no forwarding.
await import('../dist/cli/main.js');
