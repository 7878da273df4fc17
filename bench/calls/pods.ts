import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Certificate } from 'nest-cloud-kubernetes/testing';

export interface PodSpec {
  /** How many its JSON lists, at some 75 bytes each. */
  readonly items?: number;
  readonly gzip?: boolean;
  readonly delayMs?: number;
  readonly status?: number;
  readonly tls?: Certificate;
}

export interface Answer {
  readonly pod: number;
  readonly items: readonly object[];
}

/** Runs `work` with a server on loopback for each spec. */
export async function withPods<T>(specs: readonly PodSpec[], work: (ports: number[]) => Promise<T>): Promise<T> {
  const child = fork(join(import.meta.dirname, 'pod-server.js'));
  try {
    child.send(specs);
    const [ports] = (await once(child, 'message')) as [number[]];
    return await work(ports);
  } finally {
    child.disconnect();
  }
}
