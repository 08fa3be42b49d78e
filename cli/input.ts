import { Option, type Command } from 'commander';
import type { Limits } from '../schemas/limits.js';
import { readTextFile } from './text-file.js';

export interface InputOptions {
  input?: string;
  inputFile?: string;
}

export function addInputOptions(command: Command, meaning: string): Command {
  return command
    .addOption(new Option('--input <text>', meaning).conflicts('inputFile'))
    .option('--input-file <path>', 'the same from a file; - is stdin');
}

export async function readInput({ input, inputFile }: InputOptions, limits: Limits): Promise<string | undefined> {
  return inputFile === undefined ? input : readTextFile(inputFile, limits, 'max_value_bytes');
}
