import { Document, isScalar, isSeq, visit, type YAMLMap } from 'yaml';
import type { Account, Need } from '../app/needs.js';

/** Stands for the pods' namespace when that is left to `kubectl apply`. No real namespace can have this name. */
export const WHEREVER_APPLIED = '(own)';
const RBAC = 'rbac.authorization.k8s.io';

/** A ServiceAccount, and for each namespace a Role and its binding. Rules without one go into a ClusterRole. */
export function manifests(account: Account, rules: readonly Need[]): string {
  const serviceAccount = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: located(account.name, account.namespace),
  };
  const roles = [...new Set(rules.map(({ namespace }) => namespace))].flatMap((namespace) =>
    roleAndBinding(
      account,
      namespace,
      rules.filter((rule) => rule.namespace === namespace),
    ),
  );
  return [documentOf(serviceAccount), ...roles]
    .map((document) => document.toString({ flowCollectionPadding: false, singleQuote: true, lineWidth: 120 }))
    .join('---\n');
}

function roleAndBinding(account: Account, namespace: string | undefined, rules: readonly Need[]): Document[] {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  // Away from home, the same app from another namespace must not replace these.
  const name = namespace === account.namespace ? account.name : `${account.namespace}:${account.name}`;
  const metadata = located(name, namespace);
  const role = documentOf({
    apiVersion: `${RBAC}/v1`,
    kind,
    metadata,
    rules: rules.map(({ resource, names, verbs }) => ({
      apiGroups: [resource.group],
      resources: [resource.plural],
      resourceNames: names,
      verbs,
    })),
  });
  rules.forEach(({ users }, i) => {
    (role.getIn(['rules', i]) as YAMLMap).commentBefore = ` For ${users.join(' and ')}.`;
  });
  const binding = documentOf({
    apiVersion: `${RBAC}/v1`,
    kind: `${kind}Binding`,
    metadata,
    roleRef: { apiGroup: RBAC, kind, name },
    subjects: [{ kind: 'ServiceAccount', ...located(account.name, account.namespace) }],
  });
  return [role, binding];
}

function located(name: string, namespace: string | undefined): object {
  return { name, namespace: namespace === WHEREVER_APPLIED ? undefined : namespace };
}

function documentOf(manifest: object): Document {
  // kubectl reads YAML 1.1, where a bare name such as `on` or `no` is a boolean.
  const document = new Document(manifest, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, (_key, node) => {
    if (isSeq(node)) node.flow = node.items.every(isScalar);
  });
  return document;
}
