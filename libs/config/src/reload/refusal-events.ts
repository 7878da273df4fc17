import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import {
  type Access,
  type Cluster,
  KubernetesApiError,
  type Resource,
} from 'nest-cloud-kubernetes/kubernetes/internal';
import type { DataObject } from '../sources/data-object.js';
import type { PlannedSource } from '../sources/plan.js';

const EVENTS: Resource = { kind: 'Event', group: '', plural: 'events' };
const MAX_MESSAGE_LENGTH = 1000;
// With the hash, an Event's name must stay within 253 characters.
const MAX_NAME_LENGTH = 230;

export function eventAccess(namespace: string): Access {
  return { resource: EVENTS, verbs: ['create'], namespace };
}

/** Tells of a refused edit where its author looks: `kubectl describe configmap`. */
export class RefusalEvents {
  readonly #told = new WeakSet<DataObject>();
  #hasComplained = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly appName: string,
    private readonly log: Log,
  ) {}

  /** Never rejects. Every replica gives the Event the same name, so that the API server keeps one. */
  async tell({ resource, namespace }: PlannedSource, object: DataObject, reason: string): Promise<void> {
    if (this.#told.has(object)) return;
    this.#told.add(object);
    const { name, uid, resourceVersion } = object;
    const hash = createHash('sha256').update(`${this.appName} ${uid} ${resourceVersion}`).digest('hex').slice(0, 16);
    const now = new Date().toISOString();
    const body = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: `${name.slice(0, MAX_NAME_LENGTH).replace(/\W+$/, '')}.${hash}`, namespace },
      involvedObject: { apiVersion: 'v1', kind: resource.kind, namespace, name, uid, resourceVersion },
      type: 'Warning',
      reason: 'EditRefused',
      message: `${this.appName} keeps its last good values. ${reason}`
        .replace(/\s+/g, ' ')
        .slice(0, MAX_MESSAGE_LENGTH),
      source: { component: this.appName },
      reportingInstance: hostname(),
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    try {
      await this.cluster.api.request({ verb: 'create', access: eventAccess(namespace), body });
    } catch (error) {
      if (this.#hasComplained || (error instanceof KubernetesApiError && error.status === 409)) return;
      this.#hasComplained = true;
      this.log.log(`No Event tells of the refused edit. ${messageOf(error)}`);
    }
  }
}
