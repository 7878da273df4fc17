import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { closedError } from '../api/api-error.js';
import { orAbort } from '../transport/exchange.js';
import { type Connection, type Credentials, hasExpired } from './connection.js';
import { noCredentials } from './login-plugin.js';

// client-go's period. The kubelet renews a token when a fifth of its life, at least two minutes, is left.
const MAX_AGE_MS = 50_000;
// So that hundreds of rejected watches do not each start a login plugin.
const MIN_REJECTION_GAP_MS = 1000;
const HEADER_VALUE = /^[ -~]*$/;

/** Follows credentials as they rotate: they are read again when they have aged or expired, and when the server rejects them. */
export class CredentialCache {
  readonly #connection: Connection;
  readonly #timeoutMs: number;
  #login: AbortController | undefined;
  #closed = false;
  #current: Credentials | undefined;
  #reading: Promise<Credentials> | undefined;
  #readAt = -Infinity;
  #rejectedAt = -Infinity;

  constructor(connection: Connection, timeoutMs: number) {
    this.#connection = connection;
    this.#timeoutMs = timeoutMs;
  }

  get isReading(): boolean {
    return this.#reading !== undefined;
  }

  async get(): Promise<Credentials> {
    const isFresh = performance.now() - this.#readAt < MAX_AGE_MS;
    return this.#reading ?? (isFresh ? this.#unexpired : undefined) ?? this.#read(false);
  }

  /** Gives the same object again if there is nothing newer to try. */
  async replace(rejected: Credentials): Promise<Credentials> {
    if (rejected !== this.#current || performance.now() - this.#rejectedAt < MIN_REJECTION_GAP_MS) return this.get();
    this.#rejectedAt = performance.now();
    return this.#read(true);
  }

  /** Ends a login that is under way, and refuses later ones. */
  close(): void {
    this.#closed = true;
    this.#login?.abort(closedError());
  }

  #read(rejected: boolean): Promise<Credentials> {
    return (this.#reading ??= this.#readInTime(rejected)
      .then(checked)
      // A file may be caught in the middle of its rotation.
      .catch((error: unknown) => (rejected ? undefined : this.#unexpired) ?? Promise.reject(error))
      .then((credentials) => {
        this.#readAt = performance.now();
        return (this.#current = credentials);
      })
      .finally(() => (this.#reading = undefined)));
  }

  async #readInTime(rejected: boolean): Promise<Credentials> {
    if (this.#closed) throw closedError();
    const login = (this.#login = new AbortController());
    const giveUp = (): void => login.abort(noCredentials(`its login took over ${this.#timeoutMs} ms and was ended`));
    const timer = setTimeout(giveUp, this.#timeoutMs).unref();
    try {
      return await orAbort(this.#connection.readCredentials(rejected, login.signal), login.signal);
    } finally {
      clearTimeout(timer);
    }
  }

  get #unexpired(): Credentials | undefined {
    return this.#current && !hasExpired(this.#current) ? this.#current : undefined;
  }
}

/** Node's own complaint about a header would quote it. */
function checked(credentials: Credentials): Credentials {
  if (HEADER_VALUE.test(String(credentials.headers.authorization ?? ''))) return credentials;
  throw new NestCloudError(
    'KUBERNETES_CREDENTIALS',
    'The token has a line break or another character that no token has. Copy it again.',
  );
}
