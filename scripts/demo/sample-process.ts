import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

// This file runs from dist/scripts/demo.
const ROOT = join(import.meta.dirname, '../../..');
const MAX_KEPT_OUTPUT = 20_000;

/** One of the sample apps, as a real process on loopback. */
export class SampleProcess {
  /** Resolves to its URL once it listens. */
  readonly listening: Promise<string>;
  readonly #child: ChildProcess;
  readonly #exitCode: Promise<number | null>;
  #output = '';

  constructor(app: string, env: Readonly<Record<string, string>>) {
    const child = spawn(process.execPath, [join(ROOT, 'dist/apps', app, 'src/main.js')], {
      cwd: join(ROOT, 'apps', app),
      // None of the caller's variables, which might name a real cluster or change a setting.
      env: { ...env, SERVER_PORT: '0', SERVER_ADDRESS: '127.0.0.1' },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.#child = child;
    this.#exitCode = new Promise((resolve) => child.on('close', resolve));
    this.listening = new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text: string) => {
          this.#output = (this.#output + stripVTControlCharacters(text)).slice(-MAX_KEPT_OUTPUT);
          const [, url] = /\[Main\] Listening on (\S+)\s/.exec(this.#output) ?? [];
          if (url) resolve(url);
        });
      }
      child.on('error', reject).on('close', () => reject(new Error(`The ${app} did not start:\n${this.#output}`)));
    });
  }

  /** What a provider calls itself outside a pod. */
  get name(): string {
    return `process-${this.#child.pid}`;
  }

  /** Sends SIGTERM, as the kubelet does, and resolves to the exit code. */
  stop(): Promise<number | null> {
    this.#child.kill('SIGTERM');
    return this.#exitCode;
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
