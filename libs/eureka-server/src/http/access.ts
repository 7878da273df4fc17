import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { basicAuthorization } from 'nest-cloud-kubernetes/eureka/internal';

export interface AccessSettings {
  readonly username?: string;
  readonly password?: string;
  readonly open: boolean;
}

// Istio's sidecar delivers all traffic from 127.0.0.6, and Kuma's does too.
const LOOPBACK = /^(?:::1$|(?:::ffff:)?127\.(?!0\.0\.6$))/;
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-real-ip', 'x-forwarded-client-cert', 'l5d-client-id'];
const REMEDY = 'Set eureka.server.security.username and .password, or eureka.server.security.open=true';

/** Who may call: those with the credentials; without any, loopback; everyone only by explicit choice. */
export class Access {
  /** The header that admits a caller, which this node also shows to its peers. */
  readonly authorization: string | undefined;
  readonly #digest: Buffer | undefined;
  readonly #open: boolean;

  constructor({ username, password, open }: AccessSettings) {
    if ((username ?? password) !== undefined && (!username || !password || username.includes(':'))) {
      const message = 'eureka.server.security needs both a username without ":" and a password, and neither empty.';
      throw new NestCloudError('EUREKA_SECURITY_INVALID', message);
    }
    this.authorization = username && password ? basicAuthorization(username, password) : undefined;
    this.#digest = this.authorization === undefined ? undefined : digestOf(this.authorization);
    this.#open = open;
  }

  get isOpen(): boolean {
    return this.#open && !this.#digest;
  }

  get description(): string {
    if (this.#digest) return 'The registry answers callers that have its credentials.';
    if (this.#open) return 'The registry is open: anyone who can reach it can read and change it.';
    return `The registry answers callers on loopback only. ${REMEDY}.`;
  }

  /** Throws `EUREKA_UNAUTHORIZED` or `EUREKA_FORBIDDEN`. */
  check(request: IncomingMessage): void {
    if (this.#digest) {
      const given = (request.headers.authorization ?? '').replace(/^basic +/i, 'Basic ');
      if (!timingSafeEqual(digestOf(given), this.#digest))
        throw new NestCloudError('EUREKA_UNAUTHORIZED', 'The registry needs its user and password, as Basic auth');
    } else if (!this.#open && !isLocal(request)) {
      throw new NestCloudError('EUREKA_FORBIDDEN', this.description);
    }
  }
}

function digestOf(text: string): Buffer {
  return hash('sha256', text, 'buffer');
}

/** A proxy on this machine connects from loopback for callers who are not. */
function isLocal({ socket, headers }: IncomingMessage): boolean {
  return LOOPBACK.test(socket.remoteAddress ?? '') && !PROXY_HEADERS.some((name) => headers[name]);
}
