import { z } from 'zod';
import { invalidFile } from '../../client/files/checks.js';
import { receiveFiles } from '../../client/files/receive.js';
import { fileContent, filesOfRun, requireFile } from '../../client/files/stored.js';
import { fileRefSchema } from '../../schemas/files.js';
import { download } from '../download.js';
import { readBodyWithUploads } from '../multipart.js';
import { checked } from '../request-check.js';
import { defineRoute } from '../route.js';

const fileListSchema = z.object({ items: z.array(fileRefSchema) });

export const fileRoutes = [
  defineRoute({
    method: 'post',
    path: '/api/files',
    summary: 'Stores files for a later run',
    ownBody: { 'multipart/form-data': z.object({ file: z.array(z.file()) }) },
    reply: fileListSchema,
    status: 201,
    async handle({ services, caller, http }) {
      const { json, uploads } = await readBodyWithUploads(http.request, http.response, services.config);
      if (uploads.length === 0) throw invalidFile('Send a multipart body with each file in a field `file`.');
      checked('body', z.strictObject({}), json);
      return { items: await receiveFiles(services, { scope: caller.scope }, uploads) };
    },
  }),
  defineRoute({
    method: 'get',
    path: '/api/files/{fileId}',
    summary: 'Describes a file',
    reply: fileRefSchema,
    status: 200,
    handle: ({ services, caller, params }) => requireFile(services, caller, params.fileId),
  }),
  defineRoute({
    method: 'get',
    path: '/api/files/{fileId}/content',
    summary: 'Downloads a file',
    replyType: 'application/octet-stream',
    status: 200,
    handle: async ({ services, caller, params }) => download(await fileContent(services, caller, params.fileId)),
  }),
  defineRoute({
    method: 'delete',
    path: '/api/files/{fileId}',
    summary: 'Deletes a file before it expires',
    reply: fileRefSchema,
    status: 200,
    async handle({ services, caller, params }) {
      const file = await requireFile(services, caller, params.fileId);
      await services.store.files.remove(file.fileId);
      return file;
    },
  }),
  defineRoute({
    method: 'get',
    path: '/api/runs/{runId}/files',
    summary: 'Lists the files that a run was given or has downloaded',
    reply: fileListSchema,
    status: 200,
    handle: async ({ services, caller, params }) => ({ items: await filesOfRun(services, caller, params.runId) }),
  }),
];
