import { CallError } from '../../schemas/calls.js';
import { snakeCaseRef } from '../../schemas/files.js';
import { messageOf } from '../../schemas/refusal.js';
import type { CallContext } from '../call-context.js';
import { ingestFile } from '../files/ingest.js';
import type { ToolArguments } from '../tools/arguments.js';
import type { Tool } from '../tools/tool.js';
import { accessOfRun, type DirectoryServices } from './access.js';
import { directoriesOf } from './directories.js';
import { DirectoryError } from './directory.js';
import { downloadOf } from './download.js';
import { isPlainSegment } from './segment.js';
import { sendToService, type ServiceRequest, ServiceStatusError } from './send.js';

const ARGUMENTS = {
  provider: 'lark',
  operation: 'message_resource_download',
  resource_kind: 'image or file',
  message_id: 'The message that holds the resource.',
  resource_key: 'The image key or file key.',
};

/** The only routes that the tool can reach, by provider, operation and kind. */
const ADAPTERS = new Map(
  ['image', 'file'].map((kind) => [
    `lark message_resource_download ${kind}`,
    (messageId: string, key: string): ServiceRequest => ({
      method: 'GET',
      path: `/open-apis/im/v1/messages/${encodeURIComponent(messageId)}/resources/${encodeURIComponent(key)}`,
      query: [['type', kind]],
      headers: [],
    }),
  ]),
);

export function resourceFetch(services: DirectoryServices): Tool {
  const properties = Object.entries(ARGUMENTS).map(
    ([name, description]) => [name, { type: 'string', description }] as const,
  );
  return {
    name: 'workflow_connected_service_resource_fetch',
    description: "Downloads a chat message's attachment from a connected service, and gives a reference to the file.",
    inputSchema: { type: 'object', properties: Object.fromEntries(properties) },
    readOnly: true,
    run: (args, context) => fetchResource(services, args, context),
  };
}

async function fetchResource(services: DirectoryServices, args: ToolArguments, context: CallContext): Promise<string> {
  const read = (name: keyof typeof ARGUMENTS) => {
    const value = args[name];
    if (typeof value === 'string' && isPlainSegment(value)) return value.trim();
    throw failure('invalid_arguments', `'${name}' must be a name or an id, with no '/', '?' or '#'`);
  };
  const [provider, operation, kind] = [
    read('provider').toLowerCase(),
    read('operation').toLowerCase(),
    read('resource_kind').toLowerCase(),
  ];
  const [sourceMessageId, sourceResourceKey] = [read('message_id'), read('resource_key')];
  const adapter = ADAPTERS.get(`${provider} ${operation} ${kind}`);
  if (!adapter)
    throw failure('unsupported_resource_route', `the supported routes are: ${[...ADAPTERS.keys()].join('; ')}`);

  const reply = await download(services, provider, adapter(sourceMessageId, sourceResourceKey), context).catch(rethrow);
  if (reply.bytes.length === 0) throw failure('empty_resource', 'the resource is empty');
  const upload = { ...downloadOf(reply, context.masker), sourceMessageId, sourceResourceKey };
  const file = await ingestFile(services, context.run, upload).catch((error: unknown) => {
    throw failure('artifact_ingress_failed', messageOf(error));
  });
  return JSON.stringify({ success: true, provider, operation, resource_kind: kind, file_ref: snakeCaseRef(file) });
}

async function download(services: DirectoryServices, provider: string, request: ServiceRequest, context: CallContext) {
  const { config } = services;
  for (const directory of directoriesOf(config, await accessOfRun(services, context.run))) {
    const service = await directory?.ofProvider(provider);
    if (!directory || !service) continue;
    if (context.run.mode === 'durable' && !directory.allowsUnattended(service.id))
      throw new DirectoryError('USER_SERVICE_ACCESS_DENIED', `the service '${service.id}' may not be used unattended`);
    return sendToService({ directory, service, maxBytes: config.admission.max_file_bytes }, request, context);
  }
  throw new DirectoryError('USER_SERVICE_NOT_VISIBLE', `no service of this scope has 'provider: ${provider}'`);
}

function rethrow(error: unknown): never {
  const lacksCredential =
    error instanceof DirectoryError
      ? error.code !== 'NYXID_SOURCE_UNAVAILABLE'
      : error instanceof CallError && error.failure.code === 'CREDENTIAL_MISSING';
  if (lacksCredential) throw failure('missing_bearer', messageOf(error));
  throw failure(
    error instanceof ServiceStatusError ? 'provider_resource_unavailable' : 'provider_call_failed',
    messageOf(error),
  );
}

function failure(code: string, detail: string): CallError {
  const output = JSON.stringify({ success: false, error: code, detail });
  return new CallError({ code, message: detail, output, ...(!code.startsWith('provider_') && { final: true }) });
}
