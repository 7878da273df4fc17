import type { Agent } from 'node:http';
import type { ConnectionOptions } from 'node:tls';

export interface Credentials {
  readonly headers: Readonly<Record<string, string>>;
  readonly tls: Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;
  /** Set when a kubeconfig names a proxy. */
  readonly proxy?: { readonly url: string; readonly agent: Agent } | undefined;
}

/** Where the API server is, and how to prove who we are. */
export interface Connection {
  readonly url: URL;
  /** For the boot's log line, such as `the service account`. */
  readonly origin: string;
  readonly namespace: string | undefined;
  /** Reads them anew. With `rejected`, not even a plugin's unexpired token is used again. */
  readCredentials(rejected: boolean): Promise<Credentials>;
}
