import {
  absent,
  createInstance,
  type DiscoveryBackend,
  type ServiceQuery,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { type Observable, of } from 'rxjs';
import { choosePort, isSecure, noSuchPort, type Port, transportOf } from '../ports.js';
import type { DiscoverySettings } from '../settings.js';

const HOST_SUFFIX = '_SERVICE_HOST';

/** The `NAME_SERVICE_HOST` and `_PORT` variables, which the kubelet sets for the Services that are older than the pod. */
export class VariablesBackend implements DiscoveryBackend {
  readonly name = 'variables';

  constructor(private readonly settings: DiscoverySettings) {}

  async getServices(): Promise<readonly string[]> {
    return Object.keys(process.env)
      .filter((variable) => variable.endsWith(HOST_SUFFIX) && process.env[variable])
      .map((variable) => nameOf(variable.slice(0, -HOST_SUFFIX.length)));
  }

  follow(query: ServiceQuery): Observable<ServiceState> {
    const { serviceId } = query;
    const prefix = serviceId.toUpperCase().replaceAll('-', '_');
    const host = process.env[prefix + HOST_SUFFIX];
    if (!host) return of(absent('unknown-service', `The variable ${prefix}${HOST_SUFFIX} is not set.`));
    const ports = portsOf(prefix);
    const wish = {
      ...query,
      primaryName: this.settings.services[serviceId]?.primaryPortName || this.settings.primaryPortName,
    };
    const port = choosePort(ports, wish)?.port;
    if (!port) return of(noSuchPort(serviceId, ports, wish));
    const secure = isSecure(port, this.settings.knownSecurePorts);
    return of({ instances: [createInstance({ serviceId, host, port: port.number, secure })], stale: false });
  }
}

/** The Service's first port first. */
function portsOf(prefix: string): Port[] {
  const stem = `${prefix}_SERVICE_PORT`;
  const named = Object.entries(process.env)
    .filter(([variable]) => variable.startsWith(`${stem}_`))
    .map(([variable, number]) => ({ name: nameOf(variable.slice(stem.length + 1)), number: Number(number) }));
  const number = Number(process.env[stem]);
  const first = named.find((port) => port.number === number) ?? { name: '', number };
  const transportAt = (at: number): Port['transport'] =>
    transportOf(['TCP', 'UDP', 'SCTP'].find((protocol) => process.env[`${prefix}_PORT_${at}_${protocol}`]));
  return [first, ...named.filter((port) => port !== first)]
    .filter((port) => port.number > 0)
    .map((port) => ({ ...port, transport: transportAt(port.number) }));
}

function nameOf(variablePart: string): string {
  return variablePart.toLowerCase().replaceAll('_', '-');
}
