import { expect, test } from '@jest/globals';
import { virtual, type VirtualCase } from '../support/virtual.js';

/** A title, a list of steps (or a whole workflow), what the run is given, and the fields that its result must have. */
export type Row = [title: string, yaml: string, given: VirtualCase, expected: Record<string, unknown>];

export const workflowOf = (yaml: string) => (/^\s*steps:/m.test(yaml) ? dedent(yaml) : `steps: ${yaml}`);

const dedent = (yaml: string) => yaml.replaceAll(`\n${/^\n?( *)/.exec(yaml)?.[1]}`, '\n');

/** Each row must also hold for a run that is given up and entered again at every chance. */
export function holds(rows: Row[]): void {
  test.each(rows)('%s', async (_title, yaml, given, expected) => {
    for (const givesUp of [undefined, () => true]) {
      const run = await virtual(workflowOf(yaml), { ...given, givesUp });
      expect({ ...run, events: undefined, state: undefined }).toMatchObject({ status: 'completed', ...expected });
    }
  });
}

/** The keys of a step that writes through a connector, of one that only reads, and of one that outputs `value`. */
export const WRITE = 'type: connector_call, parameters: { connector: api }';
export const READ = 'type: http_get, parameters: { connector: api }';
export const say = (value: string) => `type: assign, parameters: { value: '${value}' }`;

export const failed = (code: string, message = '') => ({
  status: 'failed',
  error: { code, message: expect.stringContaining(message) },
});
export const replies = (...outputs: string[]) => outputs.map((output) => ({ output }));
export const SEP = '\n---\n';
