import { expect, test } from '@jest/globals';
import { startStack } from '../support/stack.js';
import { until } from '../support/temporal.js';

test('a namespace without the search attributes gets them, and its first run can be found by them', async () => {
  const stack = await startStack();
  try {
    const { runId } = await stack.run('name: tidy\nsteps: [{id: a, type: transform, parameters: {op: trim}}]', ' a ');
    const query = `FermataWorkflow = 'tidy' AND FermataScope = 'default' AND WorkflowId = '${runId}'`;
    const found = await until('the listing', async () => (await stack.services.temporal.workflow.count(query)).count);

    expect(found).toBe(1);
  } finally {
    await stack.close();
  }
});
