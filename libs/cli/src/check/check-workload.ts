import { bindConfigSettings } from 'nest-cloud-kubernetes/config/internal';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { type BootEnvironment, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { type AppModules, type SettledApp, settle } from '../app/app.js';
import { leastRules } from '../app/least-rules.js';
import { isOptional, needsOf } from '../app/needs.js';
import { checkSchemas } from '../app/schemas.js';
import { reportPermissions } from '../doctor/permissions.js';
import type { Findings } from '../doctor/report.js';
import { checkGracePeriod, checkProbes } from './lifecycle.js';
import { ManifestSources } from './manifest-sources.js';
import type { Manifests } from './manifests.js';
import type { PodView } from './pod-view.js';
import { Grants } from './roles.js';
import type { Workload } from './workloads.js';

export interface Subject {
  readonly workload: Workload;
  readonly pod: PodView;
  readonly boot: BootEnvironment;
  readonly report: Findings;
}

/** Boots the app's settings as this workload's pod would, and holds the rest of the manifests against them. */
export async function checkWorkload(subject: Subject, modules: AppModules, manifests: Manifests): Promise<void> {
  const { workload, pod, boot, report } = subject;
  const attempt = async (check: () => unknown): Promise<boolean> => {
    try {
      await check();
      return true;
    } catch (error) {
      report.error(messageOf(error));
      return false;
    }
  };
  const local = settle(modules, boot, await LayeredEnvironment.load(boot, undefined, report));
  const settings = modules.options.config && bindConfigSettings(boot, modules.options.config);
  const namespace = local.namespace ?? workload.manifest.namespace;
  const sources =
    settings && local.usesKubernetes ? new ManifestSources(settings, boot, namespace, manifests, pod) : undefined;

  report.add('ok', `The profiles are: ${boot.profiles.join(', ')}`);
  for (const caveat of modules.caveats) report.warn(caveat);
  for (const fault of [...pod.faults, ...(sources?.missing ?? [])]) report.error(fault);
  for (const unknown of new Set([...pod.unknownSecrets, ...(sources?.unknown ?? [])]))
    report.add('note', `Not in the input, so its values are unknown: ${unknown}`);
  let isWellFormed = true;
  for (const unit of sources?.units() ?? []) isWellFormed = (await attempt(() => unit.layers())) && isWellFormed;

  const app = isWellFormed ? { ...local, environment: await LayeredEnvironment.load(boot, sources, report) } : local;
  if (isWellFormed && !sources?.missing.length) {
    const unseen = {
      names: [...pod.unknownVariables, ...(sources?.unknown.length ? [''] : [])],
      hasVariables: pod.unknownVariables.size > 0,
      holder: 'the Secrets that are not in the input',
    };
    await checkSchemas(app, unseen, report, pod.secretValues);
  }
  await attempt(() => checkAccess(app, subject, manifests));
  await attempt(() => checkGracePeriod(app, workload, report));
  await attempt(() => checkProbes(app, workload, report));
}

async function checkAccess(app: SettledApp, { workload, report }: Subject, manifests: Manifests): Promise<void> {
  const { namespace } = workload.manifest;
  const rules = leastRules(needsOf(app, namespace));
  const spec = workload.pod.at('spec');
  const name = spec.at('serviceAccountName').text || 'default';
  const who = `The ServiceAccount ${namespace}/${name} (${spec.at('serviceAccountName').place})`;
  const tokens = [spec, manifests.find('ServiceAccount', namespace, name)?.root];
  const automount = tokens.map((holder) => holder?.at('automountServiceAccountToken')).find((field) => field?.isSet);
  const isProjected = spec
    .at('volumes')
    .items.some((volume) =>
      volume.at('projected', 'sources').items.some((each) => each.at('serviceAccountToken').isSet),
    );
  if (automount?.text === 'false' && !isProjected && !rules.every(isOptional))
    report.error(
      `The pod gets no token (${automount.place}), but the app reads from the API server. Remove that line.`,
    );

  const grants = new Grants(manifests, { name, namespace });
  if (grants.unknownRoles.length > 0)
    report.add('note', `Not in the input, so its rules are unknown: ${grants.unknownRoles.join(', ')}`);
  const isSure = grants.unknownRoles.length === 0;
  await reportPermissions(rules, async (question) => grants.allows(question), report, { who, isSure });
}
