import { type DiscoveryClient, type HostClaim, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type HttpTarget, serviceTarget } from '../calls/http-target.js';

const MAX_REMEMBERED = 4096;
/** A URL cannot hold a port's name, so it goes before the host as in an SRV record: `_metrics._tcp.catalog`. */
const SRV_NAME = /^_([a-z\d-]+)\._tcp\.(.+)$/;
const PLAIN_URL = /^(https?:\/\/[a-z][a-z\d-]*)((?:\/(?!\.)[\w.~-]*)+(?:\?[\w.~=&%+,-]+)?)$/;
const NAMED_PORT = /^(https?:\/\/)([\w.-]+):(\d*[a-z][a-z\d-]*)(?=[/?#]|$)/i;

/** Turns `http://catalog:metrics/x`, which no URL parser takes, into the form that they do. */
export function withPortInHost(url: string): string {
  return url.replace(NAMED_PORT, '$1_$3._tcp.$2');
}

/** What `URL` would give, without its cost where the text needs no normalising. */
export function splitUrl(url: string | URL): { origin: string; path: string } {
  const plain = typeof url === 'string' ? PLAIN_URL.exec(url) : null;
  if (plain) return { origin: plain[1]!, path: plain[2]! };
  const { origin, pathname, search } = parseUrl(url);
  return { origin, path: pathname + search };
}

function parseUrl(url: string | URL): URL {
  try {
    return typeof url === 'string' ? new URL(withPortInHost(url)) : url;
  } catch {
    // Node's own error repeats the URL, which may hold a password or a token.
    throw new NestCloudError('INVALID_URL', 'The URL cannot be parsed. Write it whole, as in http://catalog/items.');
  }
}

/** Reads what an origin stands for. Origins may come from requests, so only so many are remembered. */
export class Origins {
  readonly #targets = new Map<string, HttpTarget>();

  constructor(private readonly discovery: DiscoveryClient) {}

  targetOf(origin: string): HttpTarget {
    let target = this.#targets.get(origin);
    if (!target) {
      if (this.#targets.size >= MAX_REMEMBERED) this.#targets.clear();
      this.#targets.set(origin, (target = read(origin)));
    }
    return target;
  }

  /** Asked for each call, since a registry's names come and go. */
  claim({ query }: HttpTarget): HostClaim {
    return query.scheme === 'http' || query.scheme === 'https' ? this.discovery.claims(query.serviceId) : 'no';
  }
}

function read(origin: string): HttpTarget {
  const { hostname, port, protocol } = parseUrl(origin);
  const [, portName, serviceId = hostname] = SRV_NAME.exec(hostname) ?? [];
  return serviceTarget({
    serviceId,
    port: portName ?? (port ? Number(port) : undefined),
    scheme: protocol.slice(0, -1),
  });
}
