import { hostname } from 'node:os';
import { expect, test } from '@jest/globals';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest } from '../support/app.js';
import { freePort } from '../support/free-port.js';
import { startNode } from '../support/process.js';

const JOB = ['dist/test/e2e/fixtures/rpc-job.js'];

test('a Job calls over either protocol without the peer of the other, and exits by itself', async () => {
  const api = await EmbeddedApiServer.start();
  afterTest(() => api.close());
  const [tcp, grpc] = [await freePort(), await freePort()];
  const env = { HOST: '127.0.0.1', HTTP_PORT: '0', TCP_PORT: String(tcp), GRPC_PORT: String(grpc) };
  await startNode(['dist/test/cluster/fixtures/rpc-server.js'], { env }).printed(/Serving/);
  api.addService('who', { ports: { tcp, grpc } });
  api.addInstance('who', { port: tcp, portName: 'tcp' });
  api.addInstance('who', { port: grpc, portName: 'grpc' });

  for (const [PROTOCOL, ABSENT] of Object.entries({ tcp: '@grpc/grpc-js', grpc: '@nestjs/microservices' })) {
    const job = startNode(JOB, { env: { ...api.env, PROTOCOL, ABSENT } });
    expect(await job.printed(/Answer: .*/s)).toContain(hostname());
    expect(await job.exitCode).toBe(0);
  }
}, 120_000);

test.each([
  ['tcp', '@nestjs/microservices'],
  ['grpc', '@grpc/grpc-js'],
])(
  'a %s client without %s says what to install',
  async (PROTOCOL, ABSENT) => {
    const job = startNode(JOB, { env: { PROTOCOL, ABSENT } });
    expect(await job.exitCode).toBe(1);
    expect(job.output()).toContain(`npm install ${ABSENT}`);
  },
  120_000,
);
