import { proxyActivities } from '@temporalio/workflow';

const { call } = proxyActivities({ startToCloseTimeout: '30s' });

export async function chain(url, method, text, calls) {
  for (let made = 0; made < calls; made++) text = await call(url, method, text);
  return text;
}
