import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { Credentials } from './connection.js';
import { libraryConfig } from './library-config.js';

/** An agent's own TLS options beat a request's, so it has to be made from the final ones. */
export async function proxyAgent(
  server: URL,
  proxyUrl: string,
  tls: Credentials['tls'],
  connectTimeoutMs: number,
): Promise<Agent> {
  const config = await libraryConfig({ server: server.href, proxyUrl, skipTLSVerify: false }, {});
  // Nothing else ends the wait for an HTTP proxy's tunnel. The SOCKS agent has its own limit for that, and would
  // apply this one to quiet watches.
  const options: RequestOptions = { ...tls, timeout: proxyUrl.startsWith('socks') ? undefined : connectTimeoutMs };
  await config.applyToHTTPSOptions(options);
  return options.agent as Agent;
}
