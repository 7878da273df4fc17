import { dump } from 'js-yaml';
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
  return [yamlOf(serviceAccount), ...roles].join('---\n');
}

function roleAndBinding(account: Account, namespace: string | undefined, rules: readonly Need[]): string[] {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  // Away from home, the same app from another namespace must not replace these.
  const name = namespace === account.namespace ? account.name : `${account.namespace}:${account.name}`;
  const metadata = located(name, namespace);
  const role = `${yamlOf({ apiVersion: `${RBAC}/v1`, kind, metadata })}rules:\n${rules.map(ruleOf).join('')}`;
  const binding = yamlOf({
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

function ruleOf({ resource, names, verbs, users }: Need): string {
  const rule = { apiGroups: [resource.group], resources: [resource.plural], resourceNames: names, verbs };
  return `# For ${users.join(' and ')}.\n${yamlOf([rule], 2)}`.replace(/^(?=.)/gm, '  ');
}

/** It quotes names such as `on` and `no`, which kubectl would read as booleans. Levels from `flowLevel` are on one line. */
function yamlOf(value: object, flowLevel = -1): string {
  return dump(value, { flowLevel, lineWidth: -1, noRefs: true, skipInvalid: true });
}
