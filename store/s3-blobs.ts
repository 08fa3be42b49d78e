import {
  DeleteObjectsCommand,
  GetObjectCommand,
  paginateListObjectsV2,
  PutObjectCommand,
  S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { messageOf } from '../schemas/refusal.js';
import { type Blobs, checkedHash, folderName, sha256 } from './blobs.js';
import { Outage } from './outage.js';

/** `url` is `s3://bucket/prefix`. The endpoint, region and credentials are the AWS SDK's standard settings. */
export function s3Blobs(url: string): Blobs {
  const [Bucket, ...path] = url.slice('s3://'.length).split('/');
  const prefixOf = (runId: string) => [...path.filter(Boolean), folderName(runId), ''].join('/');
  const client = newClient();

  return {
    put: (runId, Body) =>
      reaching(async () => {
        const hash = sha256(Body);
        await client.send(new PutObjectCommand({ Bucket, Key: prefixOf(runId) + hash, Body }));
        return hash;
      }),
    async get(runId, hash) {
      const Key = prefixOf(runId) + checkedHash(hash);
      return reaching(async () => {
        const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
        return Buffer.from((await Body?.transformToByteArray()) ?? []);
      });
    },
    removeRun: (runId) =>
      reaching(async () => {
        for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix: prefixOf(runId) })) {
          if (Contents.length === 0) continue;
          const Delete = { Objects: Contents.map(({ Key }) => ({ Key })), Quiet: true };
          const { Errors: [failure] = [] } = await client.send(new DeleteObjectsCommand({ Bucket, Delete }));
          if (failure) throw new Error(`Cannot delete ${failure.Key}: ${failure.Message}`);
        }
      }),
    close: () => client.destroy(),
  };
}

function newClient(): S3Client {
  const { env } = process;
  // Its notice about future Node versions would be the one line of the log that is not JSON.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const isOtherVendor = Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL);
  return new S3Client({
    ...(isOtherVendor && {
      forcePathStyle: true,
      requestChecksumCalculation: 'WHEN_REQUIRED',
      region: env.AWS_REGION || 'us-east-1',
    }),
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 30_000 },
  });
}

async function reaching<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isRefused = error instanceof S3ServiceException && (error.$metadata.httpStatusCode ?? 500) < 500;
    throw isRefused ? error : new Outage('The blob store', messageOf(error), error);
  }
}
