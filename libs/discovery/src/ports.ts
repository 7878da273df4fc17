import { absent, quote, type ServiceQuery, type ServiceState } from 'nest-cloud-kubernetes/core/internal';

export interface Port {
  /** Empty for the unnamed port of a Service that has only one. */
  readonly name: string;
  readonly number: number;
  readonly appProtocol?: string | undefined;
}

export interface PortWish extends Pick<ServiceQuery, 'port' | 'scheme'> {
  /** If there are several ports, it must be this one. */
  readonly primaryName: string | undefined;
  /** Tried before `https` and `http`. */
  readonly preferredName?: string | undefined;
}

const SCHEME_PORTS = new Map([
  ['http', 80],
  ['https', 443],
]);

/** `guessed` says that nothing spoke for the port but that it is the first. */
export function choosePort<P extends Port>(
  ports: readonly P[],
  wish: PortWish,
): { port: P; guessed: boolean } | undefined {
  const named = (name: string | undefined): P | undefined => ports.find((port) => port.name === name?.toLowerCase());
  const numbered = (number: number | undefined): P | undefined => ports.find((port) => port.number === number);
  const sure = (port: P | undefined): { port: P; guessed: false } | undefined => port && { port, guessed: false };

  if (wish.port !== undefined) return sure(typeof wish.port === 'number' ? numbered(wish.port) : named(wish.port));
  if (ports.length <= 1) return sure(ports[0]);
  if (wish.primaryName) return sure(named(wish.primaryName));
  // A call goes first where a plain fetch of its URL would.
  const usual =
    named(wish.preferredName) ??
    numbered(SCHEME_PORTS.get(wish.scheme ?? '')) ??
    named(wish.scheme) ??
    named('https') ??
    named('http');
  return sure(usual) ?? (ports[0] && { port: ports[0], guessed: true });
}

export function isSecure({ name, number, appProtocol }: Port, knownSecurePorts: readonly number[]): boolean {
  return name === 'https' || appProtocol?.toLowerCase() === 'https' || knownSecurePorts.includes(number);
}

export function listPorts(ports: readonly Port[]): string {
  return ports.map(({ name, number }) => (name ? `${name}:${number}` : number)).join(', ') || 'none';
}

export function noSuchPort(service: string, ports: readonly Port[], { port, primaryName }: PortWish): ServiceState {
  const wanted = port ?? primaryName;
  const what = wanted === undefined ? 'port' : `port ${quote(String(wanted))}`;
  const remedy =
    port === undefined ? 'Name one in its primary-port-name label or in primaryPortName.' : 'Use one of those.';
  return absent('no-such-port', `The Service ${service} has no ${what}; its ports are: ${listPorts(ports)}. ${remedy}`);
}
