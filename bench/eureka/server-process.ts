import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { Pool } from 'undici';

const LAST_CORE = ['taskset', '-c', String(availableParallelism() - 1)] as const;
const CONNECTIONS = 256;

export const IS_PINNED = spawnSync(LAST_CORE[0], [...LAST_CORE.slice(1), 'true']).status === 0;

export interface ServerProcess {
  readonly origin: string;
  /** Resolves once the whole body has arrived, and rejects for any status but 2xx. */
  call(method: string, path: string, body?: string, accept?: string): Promise<void>;
  json<T>(path: string): Promise<T>;
  usage(): Promise<{ cpuUs: number; peakMb: number }>;
  stop(): Promise<void>;
}

export function startRegistry(...settings: string[]): Promise<ServerProcess> {
  return startServer('../../apps/registry/src/main.js', '--server.port=0', '--server.address=127.0.0.1', ...settings);
}

/** Runs a server in a process of its own, with all its threads on one core where `taskset` exists. */
export async function startServer(entry: string, ...args: string[]): Promise<ServerProcess> {
  const usage = pathToFileURL(join(import.meta.dirname, 'usage.js')).href;
  const node = [process.execPath, `--import=${usage}`, join(import.meta.dirname, entry), ...args];
  const [program = '', ...rest] = IS_PINNED ? [...LAST_CORE, ...node] : node;
  const env = { ...process.env, NEST_CLOUD_KUBERNETES_ENABLED: 'false' };
  const child = spawn(program, rest, { env, stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  const origin = await originIn(child.stdout as Readable);
  const pool = new Pool(origin, { connections: CONNECTIONS });
  return {
    origin,
    call: (...args) => call(pool, ...args),
    json: async <T>(path: string) => (await (await pool.request({ method: 'GET', path })).body.json()) as T,
    usage: async () => {
      child.send('usage');
      const [used] = (await once(child, 'message')) as [NodeJS.ResourceUsage];
      return { cpuUs: used.userCPUTime + used.systemCPUTime, peakMb: (used.maxRSS * 1024) / 1e6 };
    },
    stop: async () => {
      await pool.destroy();
      child.disconnect();
      await once(child, 'exit');
    },
  };
}

function originIn(output: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    createInterface(output)
      .on('line', (line) => {
        const origin = /Listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
        if (origin) resolve(origin);
      })
      .on('close', () => reject(new Error('The server ended before it listened.')));
  });
}

/** Drops the body as it comes, since the callers of a real fleet unzip on machines of their own. */
function call(pool: Pool, method: string, path: string, body?: string, accept = 'application/json'): Promise<void> {
  const headers = { accept, 'accept-encoding': 'gzip', 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    pool.dispatch(
      { method, path, body, headers },
      {
        onRequestStart: () => {},
        onResponseStart: (_, status) => status >= 300 && reject(new Error(`${method} ${path} gave ${status}`)),
        onResponseEnd: () => resolve(),
        onResponseError: (_, error) => reject(error),
      },
    );
  });
}
