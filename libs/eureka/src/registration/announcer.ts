import {
  type Availability,
  type Contributions,
  type DrainHook,
  type Live,
  type Log,
  messageOf,
  NestCloudError,
} from 'nest-cloud-kubernetes/core/internal';
import { merge, type Observable, type Subscription } from 'rxjs';
import type { ClientSettings, InstanceSettings } from '../settings.js';
import { describeSelf, type Identity, type Listener } from './own-instance.js';
import type { Registration } from './registration.js';

// Beyond a caller's fetch interval: for the peers to replicate, and for the fetch itself.
const DRAIN_MARGIN_MS = 5000;

export interface AnnouncerContext {
  readonly client: ClientSettings;
  readonly instance: Live<InstanceSettings>;
  readonly applicationName: string | undefined;
  readonly inPod: boolean;
  readonly contributions: Contributions;
  readonly availability: Availability;
  readonly listener: () => Listener | undefined;
  /** When the app begins to listen. */
  readonly listening: Observable<void>;
  readonly log: Log;
}

/** Decides what the registration says: nothing until the app is ready, then its availability, until it drains. */
export class Announcer implements DrainHook {
  readonly #identity: Identity;
  #subscription: Subscription | undefined;
  #leaving: Promise<void> | undefined;

  constructor(
    private readonly registration: Registration,
    private readonly context: AnnouncerContext,
  ) {
    this.#identity = identityOf(context);
    checkSettings(context.instance.value, this.#identity);
  }

  get delayMs(): number {
    return this.registration.wasAnnounced
      ? this.context.client.registryFetchIntervalSeconds * 1000 + DRAIN_MARGIN_MS
      : 0;
  }

  start(): void {
    const { availability, instance, listening } = this.context;
    this.#subscription = merge(availability.changes, instance.changes, listening).subscribe(() => void this.#follow());
    void this.#follow();
  }

  /** Never rejects: a registration that cannot be withdrawn lapses with its lease. */
  onDrain(): Promise<void> {
    this.#subscription?.unsubscribe();
    return (this.#leaving ??= this.#leave().catch(() => {}));
  }

  async #leave(): Promise<void> {
    const { instance } = this.registration;
    if (this.context.client.shouldUnregisterOnShutdown) await this.registration.leave();
    else if (instance) await this.registration.announce({ ...instance, status: 'DOWN' });
  }

  async #follow(): Promise<void> {
    const { availability, instance, contributions, log } = this.context;
    const { phase, ready, live } = availability.state;
    if (phase === 'draining') return this.onDrain();
    if (!ready && !this.registration.instance) return;
    const port = instance.value.nonSecurePort ?? instance.value.securePort;
    const listener = this.context.listener() ?? (port === undefined ? undefined : { port, tls: false });
    if (!listener) return log.warn('Not registering: the app listens on no port. Set eureka.instance.non-secure-port.');
    try {
      // Not OUT_OF_SERVICE: a Java server would never let the app return from that by itself.
      const status = ready && live ? instance.value.initialStatus : 'DOWN';
      const self = describeSelf(instance.value, this.#identity, listener, contributions.management?.());
      await this.registration.announce({ ...self, status });
    } catch (error) {
      log.error(`eureka.instance cannot be registered: ${messageOf(error)}.`);
    }
  }
}

function identityOf({ instance, applicationName, inPod }: AnnouncerContext): Identity {
  const name = instance.value.appname ?? applicationName;
  if (!name)
    throw invalid('the app has no name. Set nest.application.name, or eureka.client.register-with-eureka=false');
  return { name, inPod };
}

function checkSettings(settings: InstanceSettings, identity: Identity): void {
  if (settings.leaseExpirationDurationInSeconds <= settings.leaseRenewalIntervalInSeconds)
    throw invalid('lease-expiration-duration-in-seconds must be greater than lease-renewal-interval-in-seconds');
  try {
    // The port is not known yet, and any will do for finding faults in the rest.
    describeSelf(settings, identity, { port: 1, tls: false });
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

function invalid(reason: string): NestCloudError {
  return new NestCloudError('EUREKA_INSTANCE_INVALID', `Cannot register with Eureka: ${reason}.`);
}
