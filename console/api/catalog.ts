import type * as Catalog from '../../schemas/catalog.js';
import type { Plan } from '../../schemas/plan.js';
import { path, request } from './request.js';

type WithPlan<Shape> = Omit<Shape, 'plan'> & { plan: Plan };
export type Entry = WithPlan<Catalog.EntryDetail>;
export type Validation = Omit<Catalog.Validation, 'plan'> & { plan?: Plan };

export const catalog = {
  list: (query: Catalog.CatalogQuery) => request<Catalog.EntryList>('GET', '/api/catalog', { query }),
  get: (id: number | string) => request<Entry>('GET', path`/api/catalog/${id}`),
  revisions: (id: number) => request<Catalog.RevisionList>('GET', path`/api/catalog/${id}/revisions`),
  revision: (id: number, revisionId: string) =>
    request<Catalog.RevisionDetail>('GET', path`/api/catalog/${id}/revisions/${revisionId}`),
  validate: (body: Catalog.ValidateBody, signal: AbortSignal) =>
    request<Validation>('POST', '/api/catalog/validate', { body, signal }),
  create: (body: Catalog.CreateBody) => request<Catalog.Saved>('POST', '/api/catalog', { body }),
  update: (id: number, body: Catalog.UpdateBody) => request<Catalog.Saved>('PUT', path`/api/catalog/${id}`, { body }),
  rename: (id: number, name: string) =>
    request<Catalog.Saved>('POST', path`/api/catalog/${id}/rename`, { body: { name } }),
  delete: (id: number) => request<Catalog.Deleted>('DELETE', path`/api/catalog/${id}`),
  clearCache: (workflow?: string) => request<{ cleared: number }>('DELETE', '/api/cache', { query: { workflow } }),
};
