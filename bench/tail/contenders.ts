import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { LoadBalancer, LoadBalancerModule } from 'nest-cloud-kubernetes/loadbalancer';
import { type Dispatcher, Pool } from 'undici';
import { applicationOf } from '../application.js';

export interface Caller {
  /** Gives the status, or 0 for any error. */
  get(path: string, limitMs: number): Promise<number>;
  close(): Promise<unknown>;
}

export type Contender = (ports: readonly number[]) => Promise<Caller>;

const originOf = (port: number): string => `http://127.0.0.1:${port}`;

function statusOf(answer: Promise<Dispatcher.ResponseData>): Promise<number> {
  return answer.then(({ statusCode, body }) => body.dump().then(() => statusCode)).catch(() => 0);
}

async function ours(ports: readonly number[]): Promise<Caller> {
  const app = await applicationOf(
    DiscoveryModule.forRoot({ instances: { shop: ports.map(originOf) } }),
    LoadBalancerModule.forRoot(),
  );
  const balancer = app.get(LoadBalancer);
  return {
    get: (path, timeout) => statusOf(balancer.request(`http://shop${path}`, { timeout })),
    close: () => app.close(),
  };
}

/** A pool for each pod, and one attempt. */
function plain(prefersIdle: boolean): Contender {
  return async (ports) => {
    const pods = ports.map((port) => ({ pool: new Pool(originOf(port)), inFlight: 0 }));
    return {
      async get(path, limitMs) {
        pods.push(pods.shift()!);
        const pod = prefersIdle ? pods.reduce((best, each) => (each.inFlight < best.inFlight ? each : best)) : pods[0]!;
        pod.inFlight++;
        const status = await statusOf(pod.pool.request({ method: 'GET', path, signal: AbortSignal.timeout(limitMs) }));
        pod.inFlight--;
        return status;
      },
      close: () => Promise.all(pods.map(({ pool }) => pool.destroy())),
    };
  };
}

async function haproxy(ports: readonly number[]): Promise<Caller> {
  const spare = createServer().listen(0, '127.0.0.1');
  await once(spare, 'listening');
  const { port } = spare.address() as AddressInfo;
  await once(spare.close(), 'close');
  const folder = mkdtempSync(join(tmpdir(), 'nest-cloud-haproxy-'));
  const settings = `
    global
      maxconn 4000
    listen shop
      bind 127.0.0.1:${port}
      mode http
      balance leastconn
      http-reuse always
      retries 2
      retry-on all-retryable-errors
      option redispatch 1
      timeout connect 1s
      timeout server 10s
      timeout client 60s
      ${ports.map((each) => `server pod${each} 127.0.0.1:${each}\n`).join('')}`;
  writeFileSync(join(folder, 'haproxy.cfg'), `${settings}\n`);
  const child = spawn('haproxy', ['-db', '-f', join(folder, 'haproxy.cfg')], { stdio: 'inherit' });
  const isUp = (socket = connect(port, '127.0.0.1')): Promise<boolean> =>
    once(socket, 'connect').then(
      () => Boolean(socket.destroy()),
      () => false,
    );
  while (!(await isUp()) && child.exitCode === null) await delay(20);
  rmSync(folder, { recursive: true });
  const caller = await plain(false)([port]);
  return { ...caller, close: () => caller.close().finally(() => child.kill()) };
}

const hasHaproxy = !spawnSync('haproxy', ['-v']).error;
if (!hasHaproxy) console.log('  Left out: HAProxy, which is not on the PATH.');

/** Ours comes first. */
export const CONTENDERS: Readonly<Record<string, Contender>> = {
  ours,
  'round robin': plain(false),
  'least in flight': plain(true),
  ...(hasHaproxy && { HAProxy: haproxy }),
};
