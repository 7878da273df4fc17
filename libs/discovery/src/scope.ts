import { type HostClaim, isUnderSvc } from 'nest-cloud-kubernetes/core/internal';
import { DNS_LABEL } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { DiscoverySettings } from './settings.js';

export interface ServiceName {
  readonly name: string;
  readonly namespace: string | undefined;
}

/** The namespaces in which the app looks, and the names that point into them. */
export class Scope {
  /** `undefined` stands for all. */
  readonly namespaces: readonly (string | undefined)[];

  constructor(
    { allNamespaces, namespaces }: Pick<DiscoverySettings, 'allNamespaces' | 'namespaces'>,
    readonly own: string,
  ) {
    this.namespaces = allNamespaces ? [undefined] : [...new Set(namespaces.length > 0 ? namespaces : [own])];
  }

  includes(namespace: string): boolean {
    return this.namespaces.some((candidate) => candidate === undefined || candidate === namespace);
  }

  /** Reads `a`, `a.ns` and `a.ns.svc...`. Only what passes here reaches a selector. */
  parse(serviceId: string): ServiceName | undefined {
    const [name = '', namespace, rest] = serviceId.split('.');
    if (rest !== undefined && !isUnderSvc(serviceId)) return undefined;
    return DNS_LABEL.test(name) && (namespace === undefined || DNS_LABEL.test(namespace))
      ? { name, namespace }
      : undefined;
  }

  claims(host: string): HostClaim {
    const namespace = this.parse(host)?.namespace;
    if (namespace === undefined) return 'no';
    if (isUnderSvc(host) || this.namespaces.includes(namespace)) return 'yes';
    // `a.ns` cannot be told from `example.com`.
    return this.includes(namespace) ? 'if-exists' : 'no';
  }
}
