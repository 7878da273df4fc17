/**
 * Announces this process to a registry that callers read. Kubernetes needs none: there, readiness is the
 * registration.
 */
export abstract class ServiceRegistry {
  abstract readonly registered: boolean;
  abstract register(): Promise<void>;
  abstract deregister(): Promise<void>;
}
