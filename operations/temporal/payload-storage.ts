import { ExternalStorage, type Payload, type StorageDriver, StorageDriverClaim } from '@temporalio/common';
import { CANNOT_RETRIEVE, LARGEST_INLINE_BYTES } from '../../schemas/ceilings.js';
import { staysInline } from '../../schemas/inline-payload.js';
import { messageOf } from '../../schemas/refusal.js';
import type { Store } from '../../store/store.js';

/** Nothing heartbeats meanwhile, so a longer outage is left to Temporal's retries. */
const BRIEFLY = { giveUpAfterMs: 1500 };

/** Keeps large payloads in the blobs, so that Temporal's history holds only references. */
export function payloadStorage({ blobs, health }: Pick<Store, 'blobs' | 'health'>): ExternalStorage {
  const driver: StorageDriver = {
    name: 'fermata',
    type: 'fermata.blobs',
    store({ target, limiter }, payloads) {
      const run = target?.id ?? '';
      const storeOne = async ({ data, metadata }: Payload) => {
        const hash = await health.outlast(() => blobs.put(run, data ?? new Uint8Array()), BRIEFLY);
        const fields = Object.entries(metadata ?? {}).map(([key, bytes]) => [
          key,
          Buffer.from(bytes).toString('base64'),
        ]);
        return new StorageDriverClaim({ run, hash, metadata: JSON.stringify(fields) });
      };
      return Promise.all(payloads.map((payload) => limiter.permit(payload, () => storeOne(payload))));
    },
    retrieve({ limiter }, claims) {
      const retrieveOne = async ({ run = '', hash = '', metadata = '[]' }: Record<string, string>) => {
        const fields = JSON.parse(metadata) as [string, string][];
        return {
          metadata: Object.fromEntries(fields.map(([key, text]) => [key, Buffer.from(text, 'base64')])),
          data: await health.outlast(() => blobs.get(run, hash), BRIEFLY).catch(cannotRetrieve),
        };
      };
      return Promise.all(claims.map((claim) => limiter.permit(claim, () => retrieveOne(claim.claimData))));
    },
  };
  return new ExternalStorage({
    drivers: [driver],
    driverSelector: (_context, payload) => (staysInline(payload) ? null : driver),
    payloadSizeThreshold: LARGEST_INLINE_BYTES,
  });
}

function cannotRetrieve(cause: unknown): never {
  throw new Error(`${CANNOT_RETRIEVE}: ${messageOf(cause)}`, { cause });
}
