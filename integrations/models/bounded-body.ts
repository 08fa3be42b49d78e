// The vendors' packages read an error's body, and each event of a stream, whole and however long it is.
import { CallError } from '../../schemas/calls.js';

const LONGEST_ERROR_BYTES = 64 * 1024;
/** One event can hold the whole reply, escaped as JSON. */
const WIRE_OVERHEAD = 2;
const LEAST_EVENT_BYTES = 1024 * 1024;
const [LF, CR] = [10, 13];

export function bounded(response: Response, maxValueBytes?: number): Response {
  if (!response.ok) return withShortError(response);
  return maxValueBytes === undefined ? response : withBoundedEvents(response, maxValueBytes);
}

/** The start of an error's body says enough. */
function withShortError(response: Response): Response {
  let left = LONGEST_ERROR_BYTES;
  return through(response, (chunk, controller) => {
    controller.enqueue(chunk.subarray(0, left));
    return (left -= chunk.length) > 0;
  });
}

function withBoundedEvents(response: Response, maxValueBytes: number): Response {
  const maxBytes = Math.max(maxValueBytes * WIRE_OVERHEAD, LEAST_EVENT_BYTES);
  let eventBytes = 0;
  let previous = 0;
  return through(response, (chunk, controller) => {
    for (const byte of chunk) {
      if (byte === CR) continue;
      eventBytes = byte === LF && previous === LF ? 0 : eventBytes + 1;
      previous = byte;
    }
    if (eventBytes > maxBytes) {
      const message = `one event of the model's stream is over ${maxBytes} bytes (twice limits.max_value_bytes)`;
      throw new CallError({ code: 'LIMIT_EXCEEDED', message, final: true });
    }
    controller.enqueue(chunk);
    return true;
  });
}

/** `pass` says whether it wants more. A `TransformStream` would cost several times as much for each chunk. */
function through(
  response: Response,
  pass: (chunk: Uint8Array, controller: ReadableStreamDefaultController<Uint8Array>) => boolean,
): Response {
  const reader = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
  if (!reader) return response;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await reader.read();
      let goesOn = false;
      try {
        goesOn = !done && pass(value, controller);
      } finally {
        if (!goesOn) await reader.cancel();
      }
      if (!goesOn) controller.close();
    },
    cancel: (reason) => reader.cancel(reason),
  });
  return new Response(body, response);
}
