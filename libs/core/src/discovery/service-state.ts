import { NestCloudError } from '../errors.js';
import type { ServiceInstance } from './service-instance.js';

export interface ServiceQuery {
  /** `a`, `a.ns`, `a.ns.svc`, the full cluster name, or a name that another backend knows. */
  readonly serviceId: string;
  /** A port of the Service, by number or name. Without it the primary port is used. */
  readonly port?: number | string;
  /**
   * Set when the instances are wanted for a call. They then come from one namespace only, and the scheme helps to
   * choose the port.
   */
  readonly scheme?: string;
}

export type AbsenceReason =
  | 'unknown-service'
  | 'none-ready'
  | 'filtered-out'
  | 'no-such-port'
  | 'ambiguous-namespace'
  | 'switched-off'
  | 'lookup-failed';

/** Why a service has no instances. */
export interface Absence {
  readonly reason: AbsenceReason;
  /** Whole sentences that name the cause and the remedy. */
  readonly message: string;
  /** Present for `lookup-failed`. */
  readonly error?: NestCloudError;
}

/** What is known of one service at one moment. */
export interface ServiceState {
  readonly instances: readonly ServiceInstance[];
  /** Whether this is only the last good state, because the backend's source is out of reach. */
  readonly stale: boolean;
  /** Present exactly when there are no instances. */
  readonly absence?: Absence;
  /** The name of the backend that answered. `DiscoveryClient` fills it in. */
  readonly backend?: string;
  /** Set when the service wants each caller to stay with one instance. */
  readonly affinity?: { readonly timeoutMs: number };
  /** Set when a request's Host must hold this name in place of the one that was called, since a mesh routes by it. */
  readonly hostName?: string;
  /** Where this process runs, as far as the backend can tell. */
  readonly caller?: { readonly zone?: string; readonly nodeName?: string };
}

const NO_INSTANCES: readonly ServiceInstance[] = Object.freeze([]);

/** The state of a service that has no instances. */
export function absent(reason: AbsenceReason, message: string, error?: NestCloudError): ServiceState {
  return { instances: NO_INSTANCES, stale: false, absence: { reason, message, error } };
}

/** Whether nothing shows that the service exists, so that its name may be anything that a request held. */
export function isVacant(state: ServiceState | undefined): boolean {
  const reason = state?.absence?.reason;
  return reason === 'unknown-service' || reason === 'switched-off' || reason === 'lookup-failed';
}

/** Whether the name or the port may be made up: a port can come from a request just as a name can. */
export function isVacantOrWrongPort(state: ServiceState | undefined): boolean {
  return isVacant(state) || state?.absence?.reason === 'no-such-port';
}

const CLOSED_MESSAGE = 'The application has closed, and discovery with it.';
export const CLOSED: ServiceState = absent(
  'lookup-failed',
  CLOSED_MESSAGE,
  new NestCloudError('CLOSED', CLOSED_MESSAGE),
);
