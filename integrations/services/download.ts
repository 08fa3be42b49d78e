import { parse } from 'content-disposition';
import type { Masker } from '../call-context.js';
import type { HttpReply } from '../connectors/http-exchange.js';

/** A reply as a file to store. Its name and type go into the store as they are here, so they are masked. */
export function downloadOf({ bytes, headers }: HttpReply, masker: Masker) {
  const [fileName, mediaType] = [fileNameOf(headers['content-disposition']), headers['content-type']].map(
    (text) => text && masker.mask(text),
  );
  return { bytes, fileName, mediaType, sourceKind: 'ConnectedServiceResource' as const };
}

function fileNameOf(header: string | undefined): string | undefined {
  try {
    return header === undefined ? undefined : parse(header).parameters.filename;
  } catch {
    return undefined;
  }
}
