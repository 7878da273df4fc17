/** Lets @grpc/grpc-js channels find their pods through `DiscoveryClient`. */
export abstract class GrpcResolver {
  /**
   * The address to give a gRPC client, or Nest's `ClientsModule` as its `url`. It holds in this process, while this app
   * runs. `port` is one of the Service's, by number or name; among several, the default is the one named `grpc`.
   */
  abstract target(service: string, port?: number | string): string;
}
