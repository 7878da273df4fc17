import { connect } from 'node:net';
import { expect } from '@jest/globals';
import type { INestApplication } from '@nestjs/common';
import { enableGracefulShutdown, type ShutdownOptions } from 'nest-cloud-kubernetes/shutdown';
import { eventually } from '../../../test/support/eventually.js';
import { gate, startWebApp, type WebAppInput } from '../../../test/support/web-app.js';

/** A piece of work that the test releases, and a provider that records when it is destroyed. */
export function slowWork() {
  const events: string[] = [];
  const slow = gate();
  const run = async () => {
    events.push('started');
    await slow.opened;
    events.push('finished');
    return 'done';
  };
  const pool = { provide: 'pool', useValue: { onModuleDestroy: () => void events.push('destroyed') } };
  const started = () => eventually(() => expect(events).toContain('started'));
  return { events, run, pool, started, release: slow.open };
}

/** A listening app with the shutdown and none of the modules. */
export async function startDrained(
  input: WebAppInput,
  options: ShutdownOptions = { timeout: '10m' },
  before?: (app: INestApplication) => unknown,
) {
  const prepare = async (app: INestApplication) => {
    await before?.(app);
    enableGracefulShutdown(app, options);
    await input.prepare?.(app);
  };
  const started = await startWebApp({ health: false, ...input, prepare });
  return { ...started, shutDown: () => enableGracefulShutdown(started.app).shutDown() };
}

/** The drain says this only when it has been held up, so it also shows that nothing has been destroyed early. */
export function waitsFor(logs: string[], name: string) {
  return eventually(() => expect(logs.find((line) => line.includes('Waiting for:'))).toContain(name));
}

export function refuses(port: number) {
  return new Promise<boolean>((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(!socket.destroy()));
    socket.on('error', () => resolve(true));
  });
}

export function complaints(logs: string[]) {
  return logs.filter((line) => /^(WARN|ERROR)/.test(line));
}
