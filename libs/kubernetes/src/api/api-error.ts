import { type ErrorCode, messageOf, NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import type { Access, Verb } from './resources.js';

/** The body of a refusal, and of a watch's ERROR event. */
export interface Status {
  readonly code?: number;
  readonly message?: string;
  readonly details?: { readonly retryAfterSeconds?: number; readonly causes?: readonly { readonly reason?: string }[] };
}

// A server that asks for more than this is more likely wrong than right.
const MAX_RETRY_AFTER_MS = 120_000;

/** The API server's refusal. */
export class KubernetesApiError extends NestCloudError {
  readonly status: number;
  readonly retryAfterMs: number;
  /** Whether the resource version or the page token can no longer be used, so that only a new list helps. */
  readonly expired: boolean;

  constructor(status: Status, verb: Verb, access: Access) {
    super(...explain(status, verb, access));
    this.status = status.code ?? 500;
    this.retryAfterMs = Math.min(Number(status.details?.retryAfterSeconds) * 1000 || 0, MAX_RETRY_AFTER_MS);
    this.expired =
      this.status === 410 || JSON.stringify(status.details?.causes ?? []).includes('ResourceVersionTooLarge');
  }
}

export function unreachable(url: URL, cause: unknown): NestCloudError {
  const message = `The Kubernetes API server at ${url.origin} is out of reach: ${messageOf(cause)}. Check its address, its CA and the network policy.`;
  return new NestCloudError('KUBERNETES_UNREACHABLE', message, { cause });
}

export function closedError(): NestCloudError {
  return new NestCloudError('CLOSED', 'the application closed');
}

export function loginPending(waitedMs: number): NestCloudError {
  return new NestCloudError(
    'KUBERNETES_LOGIN_PENDING',
    `The kubeconfig's login has not finished after ${waitedMs} ms. Complete it, or see what kubectl waits for.`,
  );
}

/** Never quotes what was received, which may be a Secret. */
export function malformed(what: string): NestCloudError {
  return new NestCloudError(
    'KUBERNETES_BAD_RESPONSE',
    `The Kubernetes API server sent ${what}. Check for a proxy in between.`,
  );
}

/** Whether trying again soon may help. */
export function isPassing(error: NestCloudError): boolean {
  if (!(error instanceof KubernetesApiError)) return error.code !== 'KUBERNETES_CREDENTIALS';
  return error.status >= 500 || [408, 410, 429].includes(error.status);
}

function explain({ code = 500, message }: Status, verb: Verb, access: Access): [code: ErrorCode, message: string] {
  const { resource, namespace, names } = access;
  const scope = namespace === undefined ? 'across the cluster' : `in namespace "${namespace}"`;
  const action = `${verb} ${resource.plural}${names ? ` "${names.join('", "')}"` : ''} ${scope}`;
  if (code === 401) {
    return [
      'KUBERNETES_UNAUTHORIZED',
      'The Kubernetes API server rejected the credentials. Check the token or the client certificate.',
    ];
  }
  if (code === 403) {
    const user = /User "([^"]{1,200})"/.exec(String(message))?.[1] ?? 'This app';
    const role = namespace === undefined ? 'a ClusterRole' : 'a Role in that namespace';
    return [
      'KUBERNETES_FORBIDDEN',
      `${user} may not ${action}. Add this rule to ${role} and bind it: ${ruleFor(access)}`,
    ];
  }
  return [
    'KUBERNETES_API_ERROR',
    `The Kubernetes API server answered ${code} to ${action}${message ? `: ${quote(String(message))}` : ''}.`,
  ];
}

/** One line of YAML for a Role's `rules`. */
export function ruleFor({ resource, verbs, names }: Access): string {
  const list = (items: readonly string[]): string => `[${items.map((item) => JSON.stringify(item)).join(', ')}]`;
  const named = names ? `, resourceNames: ${list(names)}` : '';
  return `{ apiGroups: ${list([resource.group])}, resources: ${list([resource.plural])}${named}, verbs: ${list(verbs)} }`;
}
