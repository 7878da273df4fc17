import type { Account } from '../app/needs.js';
import type { Question } from '../doctor/access-review.js';
import type { Field, Manifest, Manifests } from './manifests.js';

/** What the Roles and bindings of the input grant one ServiceAccount. */
export class Grants {
  /** Roles that it is bound to, and the input lacks, such as the built-in `view`. */
  readonly unknownRoles: string[] = [];
  /** Without a namespace, a rule holds everywhere. */
  readonly #rules: { namespace: string; rule: Field }[] = [];

  constructor(manifests: Manifests, account: Account) {
    const bindings = [...manifests.all('RoleBinding'), ...manifests.all('ClusterRoleBinding')];
    for (const { root, namespace } of bindings.filter((binding) => binds(binding, account))) {
      const [kind = '', name] = [root.at('roleRef', 'kind').text, root.at('roleRef', 'name').text];
      const role = manifests.find(kind, namespace, name);
      if (!role || role.root.at('aggregationRule').isSet) this.unknownRoles.push(`${kind} ${name}`);
      this.#rules.push(...(role?.root.at('rules').items ?? []).map((rule) => ({ namespace, rule })));
    }
  }

  allows({ verb, resource, namespace, name }: Question): boolean {
    return this.#rules.some(({ namespace: scope, rule }) => {
      const has = (field: string, wanted: string): boolean =>
        rule.at(field).texts.some((text) => text === '*' || text === wanted);
      const names = rule.at('resourceNames').texts;
      return (
        (scope === '' || scope === namespace) &&
        has('verbs', verb) &&
        has('apiGroups', resource.group) &&
        has('resources', resource.plural) &&
        (names.length === 0 || (name !== undefined && names.includes(name)))
      );
    });
  }
}

function binds({ root, namespace }: Manifest, account: Account): boolean {
  const others = [
    `User system:serviceaccount:${account.namespace}:${account.name}`,
    `Group system:serviceaccounts:${account.namespace}`,
    'Group system:serviceaccounts',
    'Group system:authenticated',
  ];
  return root.at('subjects').items.some((subject) => {
    const [kind, name] = [subject.at('kind').text, subject.at('name').text];
    if (kind !== 'ServiceAccount') return others.includes(`${kind} ${name}`);
    return name === account.name && (subject.at('namespace').text || namespace) === account.namespace;
  });
}
