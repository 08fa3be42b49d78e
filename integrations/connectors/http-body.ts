import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { tooLarge } from '../tools/failure.js';

type Unpack = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>;

const UNPACKERS = new Map<string, Unpack>([
  ['gzip', promisify(unzip)],
  ['x-gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);

/** A reply's bytes, unpacked if they came compressed. The limit holds for both forms. */
export async function readBody(response: IncomingMessage, method: string, maxBytes: number): Promise<Buffer> {
  if (method !== 'HEAD' && Number(response.headers['content-length']) > maxBytes) {
    response.destroy();
    throw tooLarge('the reply', maxBytes);
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge('the reply', maxBytes);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  const unpack = UNPACKERS.get(encoding);
  if (!unpack || size === 0) return bytes;
  return unpack(bytes, { maxOutputLength: maxBytes }).catch((cause: unknown) => {
    if ((cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge('the reply', maxBytes);
    throw new Error(`the reply is not whole ${encoding} data`, { cause });
  });
}

/** The bytes in their declared charset, else in UTF-8. Undefined if they are text in neither. */
export function decodeText(bytes: Buffer, contentType = ''): string | undefined {
  const declared = /;\s*charset\s*=\s*"?([\w-]+)/i.exec(contentType)?.[1] ?? 'utf-8';
  // Many servers put these labels on UTF-8 by default, and any bytes would pass for them.
  const isDefaultLabel = /^(iso-8859-1|us-ascii)$/i.test(declared);
  for (const charset of isDefaultLabel ? ['utf-8', declared] : new Set([declared, 'utf-8'])) {
    try {
      return new TextDecoder(charset, { fatal: true }).decode(bytes);
    } catch {
      continue;
    }
  }
  return undefined;
}
