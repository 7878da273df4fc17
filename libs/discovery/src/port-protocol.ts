export interface Port {
  /** Empty for the unnamed port of a Service that has only one. */
  readonly name: string;
  readonly number: number;
  readonly appProtocol?: string | undefined;
  /** Unset for TCP. */
  readonly transport?: string | undefined;
}

/** Istio's convention, which charts follow: the protocol, then any suffix. */
const IN_NAME = /^(grpc-web|https?|http2|h2c|grpcs?|wss?|tls|tcp)(?:-|$)/;
/** A WebSocket and gRPC-Web begin as HTTP/1.1 requests. */
const SAME_AS = new Map([
  ['ws', 'http'],
  ['grpc-web', 'http'],
  ['wss', 'https'],
  ['http2', 'h2c'],
]);
const OVER_TLS = ['https', 'grpcs', 'tls'];

/** What a port says that it speaks: by `appProtocol`, else by its name. */
export function protocolOf({ name, appProtocol }: Port): string | undefined {
  const declared = appProtocol?.toLowerCase().replace(/^kubernetes\.io\//, '') || IN_NAME.exec(name)?.[1];
  return declared && (SAME_AS.get(declared) ?? declared);
}

export function isSecure(port: Port, knownSecurePorts: readonly number[]): boolean {
  return port.name === 'https' || OVER_TLS.includes(protocolOf(port) ?? '') || knownSecurePorts.includes(port.number);
}

export function transportOf(protocol: string | undefined): Port['transport'] {
  return protocol && protocol !== 'TCP' ? protocol : undefined;
}
