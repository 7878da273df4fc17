import { withoutRepeats } from 'nest-cloud-kubernetes/core/internal';
import { DNS_SUBDOMAIN } from 'nest-cloud-kubernetes/kubernetes/internal';
import { readApp } from '../app/app.js';
import { leastRules } from '../app/least-rules.js';
import { needsOf } from '../app/needs.js';
import { type Command, misuse } from '../command.js';
import { manifests, WHEREVER_APPLIED } from './manifests.js';

/** The manifests, as YAML. Warnings go to standard error. */
export async function rbac(command: Command): Promise<string> {
  const warn = (message: string): void => console.error(message);
  const app = await readApp(command, withoutRepeats({ log: () => {}, warn, error: warn }));
  app.caveats.forEach(warn);
  if (!app.usesKubernetes) warn('nest.cloud.kubernetes.enabled is false, so the app needs no Role.');

  const name = command.serviceAccount ?? app.boot.applicationName;
  if (name === undefined || !DNS_SUBDOMAIN.test(name))
    throw misuse('Give --service-account NAME: nest.application.name is unset, or cannot name a ServiceAccount.');
  const namespace = command.namespace ?? WHEREVER_APPLIED;
  const rules = leastRules(needsOf(app, namespace));
  if (namespace === WHEREVER_APPLIED && rules.some((rule) => rule.namespace !== namespace)) {
    throw misuse(
      "Give --namespace NAME, the namespace of the app's pods. Its settings reach into named namespaces or across " +
        'the cluster, and a binding there has to say where the ServiceAccount is.',
    );
  }
  return manifests({ name, namespace }, rules);
}
