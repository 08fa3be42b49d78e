// A real S3 server: SeaweedFS, from the `weed` on PATH.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import which from 'which';
import { freePorts } from './ports.js';

const START_TIMEOUT_MS = 90_000;
const PARTS = ['s3', 'master', 'volume', 'filer'];
const Bucket = 'fermata';
const [accessKeyId, secretAccessKey, region] = ['test-access-key', 'test-secret-access-key', 'us-east-1'];

/** Gives the server running. A process reaches `url` with `env` in its environment. */
export async function startS3(dir) {
  const data = resolve(dir, 's3');
  mkdirSync(data, { recursive: true });
  const credentials = [{ accessKey: accessKeyId, secretKey: secretAccessKey }];
  const identities = [{ name: 'fermata', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(data, 'identities.json'), JSON.stringify({ identities }));

  const names = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(names.length);
  const flags = [
    ...names.map((name, index) => `-${name}=${ports[index]}`),
    ...['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-master.peers=none', '-s3.port.iceberg=0'],
    ...['-dir=.', '-s3', '-s3.config=identities.json', '-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
    ...['-master.volumeSizeLimitMB=1024', '-volume.max=32', '-volume.minFreeSpace=10MiB'],
  ];
  const log = openSync(join(data, 'weed.log'), 'a');
  const child = spawn(which.sync('weed'), ['server', ...flags], { cwd: data, stdio: ['ignore', log, log] });
  closeSync(log);
  const exited = once(child, 'exit');
  async function kill() {
    child.kill('SIGKILL');
    await exited;
    // It puts a socket for each gRPC port in /tmp, whatever it is told.
    for (const [index, part] of PARTS.entries())
      rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[2 * index + 1]}.sock`, { force: true });
  }

  const endpoint = `http://127.0.0.1:${ports[0]}`;
  if (!(await takesWrites(endpoint, child))) {
    await kill();
    throw new Error(`SeaweedFS did not start:\n${readFileSync(join(data, 'weed.log'), 'utf8').slice(-4000)}`);
  }
  const env = {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  return { url: `s3://${Bucket}/blobs`, env, kill };
}

async function takesWrites(endpoint, child) {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const s3 = new S3Client({ endpoint, region, credentials: { accessKeyId, secretAccessKey }, maxAttempts: 1 });
  const sends = (command) => s3.send(command).then(Boolean, () => false);
  try {
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
      if (child.exitCode !== null) break;
      await sends(new CreateBucketCommand({ Bucket }));
      if (await sends(new PutObjectCommand({ Bucket, Key: 'ready', Body: 'yes' }))) return true;
    }
    return false;
  } finally {
    s3.destroy();
  }
}
