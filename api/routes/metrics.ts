import { METRICS_TYPE, metricsOf } from '../../client/metrics.js';
import { defineRoute, type ReplyWriter } from '../route.js';

export const metricsRoutes = [
  defineRoute({
    method: 'get',
    path: '/metrics',
    summary: 'Prometheus metrics, summed over all scopes',
    replyType: 'text/plain',
    status: 200,
    async handle({ services }): Promise<ReplyWriter> {
      const text = await metricsOf(services.store)();
      return (response) => Promise.resolve(void response.type(METRICS_TYPE).end(text));
    },
  }),
];
