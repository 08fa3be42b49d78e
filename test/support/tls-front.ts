// Stands in for Temporal Cloud: TLS, and an API key or a client certificate, in front of the suite's server.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { scratch } from './temporal.js';

function makeCertificates(): (name: string) => string {
  const cwd = scratch({
    'ca.cnf': '[req]\ndistinguished_name=dn\n[dn]\n[ca]\nbasicConstraints=critical,CA:true\n',
    'leaf.cnf': 'subjectAltName=IP:127.0.0.1\nextendedKeyUsage=serverAuth,clientAuth\n',
  });
  const request = 'req -config ca.cnf -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';
  for (const command of [
    `${request} -keyout ca.key -subj /CN=ca -x509 -extensions ca -out ca.pem`,
    `${request} -keyout leaf.key -subj /CN=leaf -out leaf.csr`,
    'x509 -req -sha256 -in leaf.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile leaf.cnf -out leaf.pem',
  ])
    execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' });
  return (name) => join(cwd, name);
}

export async function tlsFront(temporalAddress: string, apiKey: string) {
  const file = makeCertificates();
  const [ca, cert, key] = ['ca.pem', 'leaf.pem', 'leaf.key'].map((name) => readFileSync(file(name)));
  const temporal = connect(`http://${temporalAddress}`);
  const server = createSecureServer({ ca, cert, key, requestCert: true, rejectUnauthorized: false });
  server.on('stream', (call, headers) => {
    call.on('error', () => {});
    if (headers.authorization !== `Bearer ${apiKey}` && !call.session.socket.authorized) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'unauthorized' };
      return call.respond(refusal, { endStream: true });
    }
    const onward = temporal.request({ ...headers, ':scheme': 'http' }).on('error', () => call.destroy());
    let trailers = {};
    onward.on('trailers', (received) => (trailers = received));
    onward.on('response', (reply) => {
      if (call.destroyed) return;
      if ('grpc-status' in reply) return call.respond(reply, { endStream: true });
      call.respond(reply, { waitForTrailers: true });
      onward.pipe(call.on('wantTrailers', () => call.sendTrailers(trailers)));
    });
    call.on('close', () => onward.close()).pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${server.address().port}`,
    file,
    close() {
      temporal.destroy();
      server.close();
    },
  };
}
