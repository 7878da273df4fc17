import { absent, quote, type ServiceQuery, type ServiceState } from 'nest-cloud-kubernetes/core/internal';
import { type Port, protocolOf } from './port-protocol.js';

export { isSecure, type Port, transportOf } from './port-protocol.js';

export interface PortWish extends Pick<ServiceQuery, 'port' | 'scheme'> {
  /** If there are several ports, it must be this one. */
  readonly primaryName: string | undefined;
  /** Tried before `https` and `http`. */
  readonly preferredName?: string | undefined;
}

/** `guessed` says that nothing spoke for the port but that it is the first of several that may suit. */
interface Choice<P> {
  readonly port: P;
  readonly guessed: boolean;
}

const SCHEME_PORTS = new Map([
  ['http', 80],
  ['https', 443],
]);
/** The protocols that serve a scheme as well as its own. */
const ALSO_SERVED_BY = new Map([['grpc', ['grpcs', 'h2c']]]);
// `http-metrics` speaks HTTP, but says nothing for the port beside it that is named `web`.
const FOR_OPERATORS = /(^|-)(metrics|monitoring|prom|prometheus|health|management|admin)(-|$)/;

export function choosePort<P extends Port>(all: readonly P[], wish: PortWish): Choice<P> | undefined {
  const ports = all.filter(({ transport }) => !transport);
  const asked = (among: readonly P[], wanted: string | number | undefined): Choice<P> | undefined =>
    firstOf(
      among.filter(({ name, number }) =>
        typeof wanted === 'string' ? name === wanted.toLowerCase() : number === wanted,
      ),
    );
  const speaking = (protocol: string): Choice<P> | undefined =>
    firstOf(ports.filter((port) => protocolOf(port) === protocol && !FOR_OPERATORS.test(port.name)));

  // Whoever names a UDP port, and not for a call, has a client of their own for it.
  if (wish.port !== undefined) return asked(ports, wish.port) ?? (wish.scheme ? undefined : asked(all, wish.port));
  if (ports.length <= 1) return firstOf(ports);
  if (wish.primaryName) return asked(ports, wish.primaryName);
  const { scheme } = wish;
  const own = scheme ? [scheme, ...(ALSO_SERVED_BY.get(scheme) ?? [])] : [];
  const choices = [
    // A call goes first where a plain fetch of its URL would.
    ...[wish.preferredName, SCHEME_PORTS.get(scheme ?? ''), scheme].map((wanted) => asked(ports, wanted)),
    ...own.map(speaking),
    ...['https', 'http'].map((name) => asked(ports, name)),
    ...['https', 'http'].map(speaking),
  ];
  const maySuit = (port: P): boolean => [undefined, scheme ?? 'http'].includes(protocolOf(port));
  const guess = ports.find(maySuit) ?? ports[0];
  return choices.find(Boolean) ?? (guess && { port: guess, guessed: true });
}

function firstOf<P>([port, ...others]: readonly P[]): Choice<P> | undefined {
  return port && { port, guessed: others.length > 0 };
}

/** Where DNS alone would lead: a headless Service binds its callers to no port, and need not declare any. */
export function undeclaredPort(declared: readonly Port[], { port, scheme = 'http' }: PortWish): Port | undefined {
  if (port !== undefined) return typeof port === 'number' ? { name: '', number: port } : undefined;
  const number = declared.length === 0 ? SCHEME_PORTS.get(scheme) : undefined;
  return number ? { name: '', number } : undefined;
}

export function listPorts(ports: readonly Port[]): string {
  const titleOf = ({ name, number, transport }: Port): string =>
    `${name && `${name}:`}${number}${transport ? `/${transport}` : ''}`;
  return ports.map(titleOf).join(', ') || 'none';
}

export function noSuchPort(service: string, ports: readonly Port[], { port, primaryName }: PortWish): ServiceState {
  const wanted = port ?? primaryName;
  const kind = ports.some(({ transport }) => transport) ? 'TCP port' : 'port';
  const what = wanted === undefined ? kind : `${kind} ${quote(String(wanted))}`;
  const remedy = ports.every(({ transport }) => transport)
    ? 'Calls need a TCP port: add one to the Service.'
    : port === undefined
      ? 'Name one in its primary-port-name label or in primaryPortName.'
      : 'Use one of those.';
  return absent('no-such-port', `The Service ${service} has no ${what}; its ports are: ${listPorts(ports)}. ${remedy}`);
}
