// A large payload goes to the blobs, so that all those of a workflow task fit in one message to Temporal. One that
// travels alone, or never leaves its worker, can be spared that write.
import { defaultPayloadConverter, type Payload, RawValue } from '@temporalio/common';

const MARK = 'inline';

/** An argument that arrives as `value`, and stays out of the blobs up to `maxBytes`. */
export function inlineUpTo(maxBytes: number, value: unknown): RawValue {
  const { data, metadata } = defaultPayloadConverter.toPayload(value);
  const fits = (data?.length ?? 0) <= maxBytes;
  return RawValue.fromPayload({ data, metadata: { ...metadata, ...(fits && { [MARK]: Uint8Array.of(1) }) } });
}

export const staysInline = ({ metadata }: Payload) => metadata?.[MARK] !== undefined;
