import { DBOS } from '@dbos-inc/dbos-sdk';
import { call, CALLS, INPUT } from '../work.js';

export async function open({ url, postgresUrl }) {
  async function chain(text) {
    for (let made = 0; made < CALLS; made++) text = await DBOS.runStep(() => call(url, 'POST', text), { name: 'call' });
    return text;
  }
  const run = DBOS.registerWorkflow(chain, { name: 'chain' });
  DBOS.setConfig({ name: 'bench', systemDatabaseUrl: postgresUrl, runAdminServer: false, logLevel: 'error' });
  await DBOS.launch();
  return { posts: () => run(INPUT) };
}
