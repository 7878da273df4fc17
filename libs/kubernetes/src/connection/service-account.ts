import { join } from 'node:path';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { readText } from 'nest-cloud-kubernetes/environment/internal';
import type { Credentials } from './connection.js';

/** What Kubernetes writes into a pod's token. */
export interface PodClaims {
  readonly pod?: { readonly name?: string };
  readonly node?: { readonly name?: string };
  readonly serviceaccount?: { readonly name?: string };
}

/** The files that the kubelet mounts into a pod. They are absent with `automountServiceAccountToken: false`. */
export class ServiceAccount {
  constructor(private readonly folder: string) {}

  get namespace(): string | undefined {
    return this.#read('namespace');
  }

  /** Unverified, since they are only shown. */
  get claims(): PodClaims {
    try {
      const payload = Buffer.from(this.#read('token')?.split('.')[1] ?? '', 'base64url').toString();
      return (JSON.parse(payload) as { 'kubernetes.io'?: PodClaims })['kubernetes.io'] ?? {};
    } catch {
      return {};
    }
  }

  credentials(tokenRequired: boolean): Credentials {
    const token = this.#read('token');
    if (!token && tokenRequired) {
      throw new NestCloudError(
        'KUBERNETES_CREDENTIALS',
        `This pod has no token in ${this.folder}. Set automountServiceAccountToken: true, or use the backends and sources that need no API.`,
      );
    }
    return { headers: token ? { authorization: `Bearer ${token}` } : {}, tls: { ca: this.#read('ca.crt') } };
  }

  #read(name: string): string | undefined {
    return readText(join(this.folder, name))?.trim() || undefined;
  }
}
