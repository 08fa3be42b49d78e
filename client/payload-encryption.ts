import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Payload, PayloadCodec } from '@temporalio/common';

const CIPHER = 'aes-256-gcm';
const ENCODING = 'binary/fermata-encrypted';
const [SALT_BYTES, KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [24, 32, 12, 16];

const textOf = (bytes?: Uint8Array | null) => Buffer.from(bytes ?? []).toString();

/**
 * Hides payloads from Temporal. Plain ones pass through, so that earlier histories and `temporal workflow signal` work.
 * The metadata, which only names a format, stays readable.
 */
export function payloadEncryption(secretKey: string, { readOnly }: { readOnly: boolean }): PayloadCodec {
  /** A key for each payload, since random nonces under one key are safe for only so many messages. */
  function keyAndNonce(salt: Uint8Array): [Buffer, Buffer] {
    const bytes = Buffer.from(hkdfSync('sha256', secretKey, salt, 'fermata payload', KEY_BYTES + NONCE_BYTES));
    return [bytes.subarray(0, KEY_BYTES), bytes.subarray(KEY_BYTES)];
  }

  function encrypt({ metadata, data }: Payload): Payload {
    const inner = Buffer.from(metadata?.encoding ?? []);
    const salt = randomBytes(SALT_BYTES);
    const cipher = createCipheriv(CIPHER, ...keyAndNonce(salt)).setAAD(inner);
    const encrypted = [cipher.update(data ?? new Uint8Array()), cipher.final()];
    return {
      metadata: { ...metadata, encoding: Buffer.from(ENCODING), inner },
      data: Buffer.concat([salt, cipher.getAuthTag(), ...encrypted]),
    };
  }

  function decrypt(payload: Payload): Payload {
    const { encoding, inner = new Uint8Array(), ...metadata } = payload.metadata ?? {};
    if (textOf(encoding) !== ENCODING) return payload;
    const sealed = Buffer.from(payload.data ?? []);
    try {
      const decipher = createDecipheriv(CIPHER, ...keyAndNonce(sealed.subarray(0, SALT_BYTES)), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(inner).setAuthTag(sealed.subarray(SALT_BYTES, SALT_BYTES + TAG_BYTES));
      const data = Buffer.concat([decipher.update(sealed.subarray(SALT_BYTES + TAG_BYTES)), decipher.final()]);
      return { metadata: { ...metadata, encoding: inner }, data };
    } catch (cause) {
      throw new Error('A payload cannot be decrypted. Give every Fermata process the same `secret_key`.', { cause });
    }
  }

  return {
    encode: (payloads) => Promise.resolve(readOnly ? payloads : payloads.map(encrypt)),
    decode: (payloads) => Promise.resolve().then(() => payloads.map(decrypt)),
  };
}
