import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { CallError } from '../schemas/calls.js';

export const isReference = (text: string): boolean => /^(env|file):/.test(text);

/** Reads `env:NAME` or `file:PATH` afresh, so that a rotated credential needs no restart. Other text stands for itself. */
export async function readCredential(reference: string, baseDir: string): Promise<string> {
  if (!isReference(reference)) return reference;
  const name = reference.slice(reference.indexOf(':') + 1).trim();
  return reference.startsWith('env:') ? fromEnvironment(name) : fromFile(resolve(baseDir, name));
}

function fromEnvironment(name: string): string {
  const value = Object.hasOwn(process.env, name) ? process.env[name]?.trim() : undefined;
  if (!value) throw missing(`the environment variable ${name} is not set`);
  return value;
}

async function fromFile(path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
    throw missing(
      `the credential file ${path} ${error.code === 'ENOENT' ? 'does not exist' : `cannot be read (${error.code})`}`,
    );
  });
  // Editors add a final newline, and some a byte order mark; `trim` takes both.
  const value = text.trim();
  if (!value) throw missing(`the credential file ${path} is empty`);
  return value;
}

const missing = (message: string) => new CallError({ code: 'CREDENTIAL_MISSING', message, final: true });
