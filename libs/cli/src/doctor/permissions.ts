import { type ApiClient, ruleFor, type Verb } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { App } from '../app/app.js';
import { leastRules } from '../app/least-rules.js';
import { type Account, isOptional, type Need, needsOf } from '../app/needs.js';
import { isAllowed } from './access-review.js';
import type { Visit } from './connection.js';

export async function checkPermissions(
  app: App,
  { command, report, cluster, pod, podNamespace }: Visit,
): Promise<void> {
  const account = command.serviceAccount ? { name: command.serviceAccount, namespace: podNamespace } : undefined;
  const rules = leastRules(needsOf(app, podNamespace));
  if (rules.length === 0) return report.add('ok', 'The app needs none.');
  if (account) report.add('note', `Those of the ServiceAccount ${account.namespace}/${account.name}:`);
  else if (!pod.inside) report.add('note', "These are your own. --service-account NAME checks the app's.");

  for (const rule of rules) {
    const missing = await missingOf(rule, cluster.api, account);
    const role = rule.namespace === undefined ? 'a ClusterRole' : `a Role in ${rule.namespace}`;
    if (missing.length === 0) report.add('ok', `May ${describe(rule)}`);
    for (const lack of missing) {
      const message = `May not ${describe(lack)}, for ${lack.users.join(' and ')}.\nAdd to ${role}: ${ruleFor(lack)}`;
      if (isOptional(lack)) report.warn(message);
      else report.error(message);
    }
  }
}

async function missingOf(rule: Need, api: ApiClient, account: Account | undefined): Promise<Need[]> {
  const missing: Need[] = [];
  for (const name of rule.names ?? [undefined]) {
    const ask = (verb: Verb): Promise<boolean> => isAllowed(api, { ...rule, verb, name }, account);
    const answers = await Promise.all(rule.verbs.map(ask));
    const verbs = rule.verbs.filter((_, i) => !answers[i]);
    missing.push({ ...rule, verbs, names: name === undefined ? undefined : [name] });
  }
  return leastRules(missing);
}

function describe({ verbs, resource, names, namespace }: Need): string {
  const scope = namespace === undefined ? 'across the cluster' : `in ${namespace}`;
  return `${verbs.join(', ')} ${resource.plural}${names ? ` (${names.join(', ')})` : ''} ${scope}`;
}
