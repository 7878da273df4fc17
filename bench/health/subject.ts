import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

export type Variant =
  'terminus' | 'client-node' | 'health' | 'floor' | 'subpaths' | 'root' | 'with-balancer' | 'routes' | 'drained-routes';

export interface Reading {
  readonly port: number;
  /** From the start of the process until it listened. */
  readonly bootMs: number;
  readonly rssMb: number;
  readonly cpuUs: number;
}

export interface Subject extends Reading {
  readonly origin: string;
  read(): Promise<Reading>;
  stop(): Promise<unknown>;
}

/** Starts subject-app.ts with these variables and no others, so that it can reach no cluster by accident. */
export async function startSubject(variant: Variant, env: Record<string, string> = {}): Promise<Subject> {
  const child = fork(join(import.meta.dirname, 'subject-app.js'), [variant], { env, execArgv: [] });
  const exited = once(child, 'exit');
  const next = async (): Promise<Reading> => {
    const [message] = (await Promise.race([once(child, 'message'), exited])) as [Reading | number | null];
    if (message && typeof message === 'object') return message;
    throw new Error(`The ${variant} app has ended.`);
  };
  const first = await next();
  return {
    ...first,
    origin: `http://127.0.0.1:${first.port}`,
    read: () => {
      child.send('read');
      return next();
    },
    stop: () => {
      child.disconnect();
      return exited;
    },
  };
}
