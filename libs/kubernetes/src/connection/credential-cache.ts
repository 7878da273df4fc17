import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Connection, Credentials } from './connection.js';

// client-go's period. The kubelet renews a token when a fifth of its life, at least two minutes, is left.
const MAX_AGE_MS = 50_000;
// So that hundreds of rejected watches do not each start a login plugin.
const MIN_REJECTION_GAP_MS = 1000;
const HEADER_VALUE = /^[ -~]*$/;

/** Follows credentials as they rotate: they are read again when they have aged, and when the server rejects them. */
export class CredentialCache {
  readonly #connection: Connection;
  #current: Credentials | undefined;
  #reading: Promise<Credentials> | undefined;
  #readAt = -Infinity;
  #rejectedAt = -Infinity;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async get(): Promise<Credentials> {
    const isFresh = performance.now() - this.#readAt < MAX_AGE_MS;
    return this.#reading ?? (isFresh && this.#current ? this.#current : this.#read(false));
  }

  /** Gives the same object again if there is nothing newer to try. */
  async replace(rejected: Credentials): Promise<Credentials> {
    if (rejected !== this.#current || performance.now() - this.#rejectedAt < MIN_REJECTION_GAP_MS) return this.get();
    this.#rejectedAt = performance.now();
    return this.#read(true);
  }

  #read(rejected: boolean): Promise<Credentials> {
    return (this.#reading ??= this.#connection
      .readCredentials(rejected)
      .then(checked)
      .catch((error: unknown) => this.#current ?? Promise.reject(error))
      .then((credentials) => {
        this.#readAt = performance.now();
        return (this.#current = credentials);
      })
      .finally(() => (this.#reading = undefined)));
  }
}

/** Node's own complaint about a header would quote it. */
function checked(credentials: Credentials): Credentials {
  if (Object.values(credentials.headers).every((value) => HEADER_VALUE.test(value))) return credentials;
  throw new NestCloudError(
    'KUBERNETES_CREDENTIALS',
    'The token has a line break or another character that no token has. Copy it again.',
  );
}
