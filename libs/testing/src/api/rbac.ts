/** A rule of a Role. `*` stands for every verb or resource. */
export interface AccessRule {
  readonly verbs: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  /** Without it the rule holds everywhere, as a ClusterRole's does. */
  readonly namespace?: string;
}

export interface Access {
  readonly verb: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** With no rules set, RBAC is off. */
export function permits(rules: readonly AccessRule[] | undefined, asked: Access): boolean {
  return rules === undefined || rules.some((rule) => grants(rule, asked));
}

function grants({ verbs, resources, resourceNames = [], namespace }: AccessRule, asked: Access): boolean {
  return (
    (verbs.includes('*') || verbs.includes(asked.verb)) &&
    (resources.includes('*') || resources.includes(asked.resource)) &&
    (namespace === undefined || namespace === asked.namespace) &&
    (resourceNames.length === 0 || resourceNames.includes(asked.name ?? ''))
  );
}
