import type { ApiClient, Resource, Verb } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Account } from '../app/needs.js';

export interface Question {
  readonly verb: Verb;
  readonly resource: Resource;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
}

/** Asks the API server whether `account`, or else the caller, may do something. A review stores nothing. */
export async function isAllowed(api: ApiClient, question: Question, account?: Account): Promise<boolean> {
  const { verb, resource, namespace, name } = question;
  // A namespace's administrator may ask about others within it, but not across the cluster.
  const scope = account && namespace;
  const kind = account ? `${scope ? 'Local' : ''}SubjectAccessReview` : 'SelfSubjectAccessReview';
  const review = { kind, group: 'authorization.k8s.io', plural: `${kind.toLowerCase()}s` };
  const subject = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${account.namespace}`],
  };
  const resourceAttributes = { verb, group: resource.group, resource: resource.plural, namespace, name };
  const { status } = await api.request<{ status?: { allowed?: boolean } }>({
    verb: 'create',
    access: { resource: review, verbs: ['create'], namespace: scope },
    body: { apiVersion: `${review.group}/v1`, kind, spec: { ...subject, resourceAttributes } },
  });
  return status?.allowed === true;
}
