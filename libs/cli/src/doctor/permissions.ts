import { ruleFor, type Verb } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { App } from '../app/app.js';
import { leastRules } from '../app/least-rules.js';
import { isOptional, type Need, needsOf } from '../app/needs.js';
import { isAllowed, type Question } from './access-review.js';
import type { Visit } from './connection.js';
import type { Findings } from './report.js';

type Authorizer = (question: Question) => Promise<boolean>;

export async function checkPermissions(
  app: App,
  { command, report, cluster, pod, podNamespace }: Visit,
): Promise<void> {
  const account = command.serviceAccount ? { name: command.serviceAccount, namespace: podNamespace } : undefined;
  const rules = leastRules(needsOf(app, podNamespace));
  if (rules.length === 0) return report.add('ok', 'The app needs none.');
  if (account) report.add('note', `Those of the ServiceAccount ${account.namespace}/${account.name}:`);
  else if (!pod.inside) report.add('note', "These are your own. --service-account NAME checks the app's.");
  await reportPermissions(rules, (question) => isAllowed(cluster.api, question, account), report);
}

/** `who` is named in each fault. Unless `isSure`, the authorizer does not know every rule. */
export async function reportPermissions(
  rules: readonly Need[],
  allows: Authorizer,
  report: Findings,
  { who, isSure = true }: { who?: string; isSure?: boolean } = {},
): Promise<void> {
  for (const rule of rules) {
    const missing = await missingOf(rule, allows);
    const role = rule.namespace === undefined ? 'a ClusterRole' : `a Role in ${rule.namespace}`;
    if (missing.length === 0) report.add('ok', `May ${describe(rule)}`);
    for (const lack of missing) {
      const message = `${who ? `${who} may` : 'May'} not ${describe(lack)}, for ${lack.users.join(' and ')}.\nAdd to ${role}: ${ruleFor(lack)}`;
      if (isOptional(lack) || !isSure) report.warn(message);
      else report.error(message);
    }
  }
}

async function missingOf(rule: Need, allows: Authorizer): Promise<Need[]> {
  const missing: Need[] = [];
  for (const name of rule.names ?? [undefined]) {
    const ask = (verb: Verb): Promise<boolean> => allows({ ...rule, verb, name });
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
