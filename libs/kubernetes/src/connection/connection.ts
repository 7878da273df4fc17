import type { Agent } from 'node:http';
import type { ConnectionOptions } from 'node:tls';

export interface Credentials {
  /** Each value of a list goes in a header of its own. */
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
  /** As `Date.now()`, if they say when they end. */
  readonly expiresAt?: number | undefined;
  /** Set when a kubeconfig or a variable names a proxy. The agent makes the TLS connection, with `tls`. */
  readonly proxy?: { readonly url: string; readonly agent: Agent } | undefined;
}

/** kubectl trusts each certificate of a CA file. Node wants a root, and a company's PKI gives only its intermediate. */
export const TRUST_AS_KUBECTL = { allowPartialTrustChain: true } as const;

export function hasExpired({ expiresAt = Infinity }: Credentials): boolean {
  return Date.now() >= expiresAt;
}

/** Where the API server is, and how to prove who we are. */
export interface Connection {
  readonly url: URL;
  /** For the boot's log line, such as `the service account`. */
  readonly origin: string;
  readonly namespace: string | undefined;
  readonly proxyUrl?: string | undefined;
  /** Reads them anew. With `rejected`, not even a plugin's unexpired token is used again. `signal` ends the plugin. */
  readCredentials(rejected: boolean, signal: AbortSignal): Promise<Credentials>;
}
