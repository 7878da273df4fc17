import { connect, type Socket } from 'node:net';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';

/** Asks whether an instance's process runs. `onEnd` is called later, at most once. The result cancels it. */
export type Ping = (instance: ServiceInstance, onEnd: (isAnswered: boolean, now: number) => void) => () => void;

/** After this a stalled pod gets a call again, in case it merely ignores pings. */
const LIMIT_MS = 60_000;
const REDIAL_MS = 1000;
/** A pod that is shutting down serves on with its listener closed. Other errors, such as EMFILE, are the caller's own. */
const ANSWERS: readonly unknown[] = [undefined, 'ECONNREFUSED', 'ECONNRESET', 'EPIPE'];
const NO_ROUTE: readonly unknown[] = ['EHOSTUNREACH', 'ENETUNREACH', 'EHOSTDOWN', 'ETIMEDOUT'];

/**
 * Opens a connection and ends it, as the kubelet's TCP probe does, and then waits for the other side to end it too. The
 * kernel accepts connections for a frozen process, but only the process can close one. So this works for any protocol,
 * with or without TLS, and no request reaches the app.
 */
export const tcpPing: Ping = ({ host, port }, onEnd) => {
  let socket: Socket | undefined;
  let redial: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    clearTimeout(limit);
    clearTimeout(redial);
    socket?.removeAllListeners('close').destroy();
  };
  const end = (isAnswered: boolean): void => {
    cancel();
    onEnd(isAnswered, performance.now());
  };
  const limit = setTimeout(end, LIMIT_MS, false).unref();
  const dial = (): void => {
    socket = connect(port, host).unref().resume().end();
    socket.on('error', () => {});
    socket.on('close', () => {
      const { code } = (socket?.errored ?? {}) as NodeJS.ErrnoException;
      if (NO_ROUTE.includes(code)) redial = setTimeout(dial, REDIAL_MS).unref();
      else end(ANSWERS.includes(code));
    });
  };
  dial();
  return cancel;
};
