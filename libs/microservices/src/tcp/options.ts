import type { ConnectionOptions } from 'node:tls';
import type { InjectionToken, Type } from '@nestjs/common';

/** Those of Nest's `ClientTCP`, spelt out so that these types need no optional peer. */
export interface TransportOptions {
  readonly serializer?: { serialize(value: never): unknown };
  readonly deserializer?: { deserialize(value: never): unknown };
  /** Certificates are checked against the service's name, unless `servername` gives another. */
  readonly tlsOptions?: ConnectionOptions;
  readonly socketClass?: Type;
  readonly maxBufferSize?: number;
  readonly maxSendBufferSize?: number;
  readonly incompleteMessageTimeout?: number;
  readonly messageReceiveTimeout?: number;
}

export interface TcpClientOptions extends TransportOptions {
  /** The token that injects the `ClientProxy`. The default is `service`. */
  readonly name?: InjectionToken;
  /** `a`, `a.ns`, or any other name that discovery knows. */
  readonly service: string;
  /** A port of the Service, by number or name. Among several, the default is the one named `tcp`. */
  readonly port?: number | string;
  /** Whether a `send` of this pattern changes nothing, and so gets retries and backups as a GET does. By default none. */
  readonly isReadOnly?: (pattern: unknown) => boolean;
  /** Whether a handler's error is the pod's fault, and so counts towards its ejection. By default none is. */
  readonly isFailure?: (error: unknown) => boolean;
}
