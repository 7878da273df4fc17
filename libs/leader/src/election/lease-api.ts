import {
  type Access,
  type ApiCall,
  type Cluster,
  KubernetesApiError,
  LEASES,
  READ,
} from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Lease } from './lease.js';

export interface LeaseName {
  readonly name: string;
  readonly namespace: string;
}

export interface LeaseWatch {
  /** Whether changes are arriving. If not, the Lease has to be polled. */
  readonly working: boolean;
  close(): void;
}

// The first list holds a process that would otherwise exit for this long at most.
const WATCH_PATIENCE_MS = 2000;

/** Two rules, because RBAC cannot limit `create` to a name. */
export function leaseAccess({ name, namespace }: LeaseName): Record<'own' | 'create', Access> {
  return {
    own: { resource: LEASES, namespace, names: [name], verbs: [...READ, 'update'] },
    create: { resource: LEASES, namespace, verbs: ['create'] },
  };
}

/** One Lease on the API server. */
export class LeaseApi {
  readonly #access: ReturnType<typeof leaseAccess>;

  constructor(
    private readonly cluster: Cluster,
    private readonly lease: LeaseName,
  ) {
    this.#access = leaseAccess(lease);
  }

  read(signal: AbortSignal): Promise<Lease | undefined> {
    return this.#send({ verb: 'get', access: this.#access.own, name: this.lease.name, signal }, [404]);
  }

  /** Gives the Lease as stored, or nothing if it has changed since the version on which the write builds. */
  write(lease: Lease, signal: AbortSignal): Promise<Lease | undefined> {
    const body = { apiVersion: `${LEASES.group}/v1`, kind: LEASES.kind, metadata: this.lease, ...lease };
    return lease.metadata
      ? this.#send({ verb: 'update', access: this.#access.own, name: this.lease.name, body, signal }, [404, 409])
      : this.#send({ verb: 'create', access: this.#access.create, body, signal }, [409]);
  }

  /** `onChange` gets each version, and `undefined` for a deletion. `onStatus` is called when `working` may have changed. */
  watch(onChange: (lease: Lease | undefined) => void, onStatus: () => void): LeaseWatch {
    const mirror = this.cluster.mirror({
      resource: LEASES,
      ...this.lease,
      access: this.#access.own,
      patienceMs: WATCH_PATIENCE_MS,
      project: (lease: Lease) => ({ resourceVersion: lease.metadata?.resourceVersion, lease }),
      onChange: (updates) => {
        for (const { after } of updates) onChange(after?.lease);
        onStatus();
      },
    });
    return {
      get working() {
        return mirror.synced && !mirror.error;
      },
      close: () => mirror.close(),
    };
  }

  async #send(call: ApiCall, expected: readonly number[]): Promise<Lease | undefined> {
    try {
      return await this.cluster.api.request<Lease>(call);
    } catch (error) {
      if (error instanceof KubernetesApiError && expected.includes(error.status)) return undefined;
      throw error;
    }
  }
}
