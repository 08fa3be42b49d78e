// A large payload goes to the blobs, so that all those of a workflow task fit in one message to Temporal. One that
// travels alone, or never leaves its worker, can be spared that write.

interface Payload {
  data?: Uint8Array | null;
  metadata?: Record<string, Uint8Array> | null;
}

const MARK = 'inline';

/** The payload, marked to stay out of the blobs unless it is larger than `maxBytes`. */
export function keptInline({ data, metadata }: Payload, maxBytes = Infinity): Payload {
  const fits = (data?.length ?? 0) <= maxBytes;
  return { data, metadata: { ...metadata, ...(fits && { [MARK]: Uint8Array.of(1) }) } };
}

export const staysInline = ({ metadata }: Payload) => metadata?.[MARK] !== undefined;
