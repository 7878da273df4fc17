import { type Log, quote } from 'nest-cloud-kubernetes/core/internal';
import type { ManagementSettings, Visibility } from './settings.js';
import type { Side } from './exchange.js';

export const PROBES: readonly string[] = ['liveness', 'readiness', 'startup'];
const ENDPOINTS = ['health', 'info', 'env', 'services', 'refresh', 'metrics', 'prometheus', 'dashboard'] as const;
const HARMLESS: readonly string[] = ['health', 'info'];

export type EndpointName = (typeof ENDPOINTS)[number];

/** Which endpoints are served, on which port and under which paths. */
export class Layout {
  /** Where the endpoints are. The probes are on the app's port as well. */
  readonly side: Side | 'nowhere';
  /** What goes before an endpoint's name on that side. */
  readonly basePath: string;
  /** The probes' groups, by their paths on the app's port. */
  readonly probePaths = new Map<string, string>();
  /** On the app's port. */
  readonly readinessPath: string;
  readonly #exposure: ManagementSettings['endpoints']['web']['exposure'];

  constructor({ server, endpoints, endpoint }: ManagementSettings, appPort: string | undefined) {
    const isShared = server.port === undefined || (server.port !== 0 && String(server.port) === appPort);
    if (server.port === -1) this.side = 'nowhere';
    else this.side = isShared ? 'app' : 'management';
    this.basePath = (this.side === 'management' ? server.basePath : '') + endpoints.web.basePath;
    this.#exposure = endpoints.web.exposure;
    this.readinessPath = `${endpoints.web.basePath}/health/readiness`;
    for (const probe of PROBES) this.probePaths.set(`${endpoints.web.basePath}/health/${probe}`, probe);
    if (endpoint.health.probes.addAdditionalPaths)
      this.probePaths.set('/livez', 'liveness').set('/readyz', 'readiness');
  }

  get exposed(): EndpointName[] {
    const { include, exclude } = this.#exposure;
    if (this.side === 'nowhere' || exclude.includes('*')) return [];
    const byWildcard = (name: string): boolean =>
      include.includes('*') && (this.side === 'management' || HARMLESS.includes(name));
    return ENDPOINTS.filter((name) => (this.isNamed(name) || byWildcard(name)) && !exclude.includes(name));
  }

  isNamed(name: EndpointName): boolean {
    return this.#exposure.include.includes(name);
  }

  /** With a management port, the app's port has only the probes, which no guard protects: it is shown nothing more. */
  shows(visibility: Visibility, side: Side): boolean {
    if (visibility === 'never') return false;
    return side === 'management' || (visibility === 'always' && this.side === 'app');
  }

  warnOfSurprises(log: Log): void {
    const { include, exclude } = this.#exposure;
    for (const name of [...include, ...exclude]) {
      if (name === '*' || ENDPOINTS.some((known) => known === name)) continue;
      log.warn(
        `management.endpoints.web.exposure names ${quote(name)}, which is no endpoint. There are: ${ENDPOINTS.join(', ')}.`,
      );
    }
    if (this.side === 'app' && include.includes('*')) {
      log.warn(
        `"*" exposes only health and info on the app's port. Set management.server.port, or name each endpoint.`,
      );
    }
  }
}
