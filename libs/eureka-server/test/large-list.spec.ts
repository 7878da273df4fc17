import { once } from 'node:events';
import { connect, constants, type Http2ServerResponse, type OutgoingHttpHeaders } from 'node:http2';
import { describe, expect, test } from '@jest/globals';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { afterTest } from '../../../test/support/app.js';
import { instance, startRegistry } from '../../../test/support/eureka.js';
import { eventually } from '../../../test/support/eventually.js';

const COUNT = 1500;
const replicationList = Array.from({ length: COUNT }, (_, i) => ({
  action: 'Register',
  instanceInfo: instance('a', `${i}`),
}));
const JSON_HEADERS = { accept: 'application/json', 'content-type': 'application/json' };

test('HEAD gives the length of a list that is sent in pieces, and the connection goes on', async () => {
  const { batch, call } = await startRegistry();
  await batch(replicationList);
  const head = await call('HEAD', 'apps');
  const { bytes } = await call('GET', 'apps');
  expect(bytes.length).toBeGreaterThan(1_000_000);
  expect([head.text, head.headers['content-length']]).toEqual(['', `${bytes.length}`]);
});

describe('over HTTP/2 and TLS, a list that is sent in pieces', () => {
  async function start() {
    const { cert, key } = selfSignedCertificate(['127.0.0.1']);
    const { app, port } = await startRegistry(
      {},
      { adapter: new FastifyAdapter({ http2: true, https: { cert, key } }) },
    );
    const session = connect(`https://127.0.0.1:${port}`, { ca: cert });
    afterTest(() => session.destroy());
    const open = (headers: OutgoingHttpHeaders) =>
      session.request({ ':path': '/eureka/apps', ...JSON_HEADERS, ...headers });
    const batch = open({ ':method': 'POST', ':path': '/eureka/peerreplication/batch/' });
    await batch.end(JSON.stringify({ replicationList })).toArray();
    const count = async () =>
      JSON.parse(Buffer.concat(await open({}).toArray()).toString()).applications.application[0].instance.length;
    return { server: app.getHttpServer(), open, count };
  }

  test('ends cleanly for HEAD, so that whoever tracks the response lets go of it', async () => {
    const { server, open } = await start();
    let isClosed = false;
    server.prependListener('request', (_request: unknown, response: Http2ServerResponse) =>
      response.once('close', () => (isClosed = true)),
    );
    const stream = open({ ':method': 'HEAD' });
    const [[headers]] = await Promise.all([once(stream, 'response'), once(stream.resume(), 'close')]);
    expect([headers[':status'], stream.rstCode]).toEqual([200, 0]);
    await eventually(() => expect(isClosed).toBe(true));
  });

  test('reaches one reader while another stalls and a third has left', async () => {
    const { open, count } = await start();
    const [stalling, leaving] = [open({}), open({})];
    await Promise.all([once(stalling, 'response'), once(leaving, 'response')]);
    leaving.close(constants.NGHTTP2_CANCEL);
    expect(await count()).toBe(COUNT);
    stalling.close(constants.NGHTTP2_CANCEL);
    expect(await count()).toBe(COUNT);
  });
});
