import type { CatalogOperations } from './catalog-operations.js';
import { send, unreachable, type RemoteOptions, type RemoteRequest } from './remote-request.js';

/** The catalog operations of a gateway, over its REST API. */
export function remoteCatalog(remote: RemoteOptions): CatalogOperations {
  async function call<Reply>(path: (string | number)[], request: Omit<RemoteRequest, 'path'> = {}): Promise<Reply> {
    const reply = await send(remote, { ...request, path: ['api', 'catalog', ...path.map(String)] }, 'application/json');
    return (await reply.json().catch((error: unknown) => {
      throw unreachable(remote, error);
    })) as Reply;
  }
  return {
    list: (query) => call([], { query }),
    get: (id) => call([id]),
    find: (name, world) => call(['find'], { query: { name, world } }),
    revisions: (id) => call([id, 'revisions']),
    revision: (id, revisionId) => call([id, 'revisions', revisionId]),
    validate: (body) => call(['validate'], { method: 'POST', body }),
    create: (body) => call([], { method: 'POST', body }),
    update: (id, body) => call([id], { method: 'PUT', body }),
    rename: (id, name) => call([id, 'rename'], { method: 'POST', body: { name } }),
    apply: (body) => call(['apply'], { method: 'POST', body }),
    delete: (id) => call([id], { method: 'DELETE' }),
  };
}
