import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type InstanceHandle, type InstanceOptions, runInstance } from './instance.js';
import { kindNamed } from './store/kinds.js';
import { copyOf, type Manifest } from './store/manifest.js';
import { ObjectStore } from './store/object-store.js';

export interface ObjectOptions {
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface ServiceOptions extends ObjectOptions {
  /** The Service's ports by name. The default is `{ http: 80 }`. */
  readonly ports?: Readonly<Record<string, number>>;
  /** Laid over the spec that the other options make. */
  readonly spec?: Readonly<Record<string, unknown>>;
}

/** Edits the cluster's objects directly: at once, past every fault and RBAC rule, and with no validation. */
export class ClusterEditor {
  protected readonly store = new ObjectStore();
  #instances = 0;

  constructor(readonly namespace: string) {}

  /** Creates or replaces an object, and returns it as stored. */
  apply(object: Manifest): Manifest {
    const collection = this.store.of(kindNamed(object.kind));
    if (!object.metadata?.name)
      throw new NestCloudError('INVALID_ARGUMENT', `The ${object.kind} needs a metadata.name.`);
    return copyOf(collection.put(object, object.metadata.namespace ?? this.namespace));
  }

  /** A copy, which can be changed and given to `apply`. */
  get<T = Manifest>(kind: string, name: string, namespace = this.namespace): T | undefined {
    const object = this.store.of(kindNamed(kind)).get(name, namespace);
    return object && (copyOf(object) as T);
  }

  list<T = Manifest>(kind: string, namespace = this.namespace): T[] {
    const entries = this.store
      .of(kindNamed(kind))
      .select(({ metadata }) => (metadata.namespace ?? namespace) === namespace);
    return entries.map(([, object]) => copyOf(object) as T);
  }

  /** Whether there was such an object. No controller runs here, so a Service's slices outlive it. */
  delete(kind: string, name: string, namespace = this.namespace): boolean {
    return this.store.of(kindNamed(kind)).delete(name, namespace) !== undefined;
  }

  addService(name: string, { ports = { http: 80 }, spec, ...metadata }: ServiceOptions = {}): Manifest {
    const portList = Object.entries(ports).map(([portName, port]) => ({ name: portName, port }));
    return this.apply({ kind: 'Service', metadata: { ...metadata, name }, spec: { ports: portList, ...spec } });
  }

  /** Adds a Pod and its EndpointSlice, and the Service if there is none. */
  addInstance(service: string, options: InstanceOptions): InstanceHandle {
    return runInstance(this, service, { ...options, podName: options.podName ?? `${service}-${++this.#instances}` });
  }

  setConfigMap(name: string, data: Readonly<Record<string, string>>, metadata: ObjectOptions = {}): Manifest {
    return this.apply({ kind: 'ConfigMap', metadata: { ...metadata, name }, data });
  }

  /** Takes the values as plain text. */
  setSecret(name: string, data: Readonly<Record<string, string>>, metadata: ObjectOptions = {}): Manifest {
    return this.apply({ kind: 'Secret', metadata: { ...metadata, name }, stringData: data });
  }
}
