import { Option } from 'commander';
import type { WorldName } from '../../../schemas/catalog.js';

export interface WorldOption {
  world?: WorldName;
}

export const worldOption = (description: string) =>
  new Option('--world <world>', description).choices(['private', 'commons']);
