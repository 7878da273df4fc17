import { afterTest } from '../../support/app.js';
import { eventually } from '../../support/eventually.js';
import type { TestNamespace } from './namespace.js';

/** For a Deployment's `customize`. A finalizer keeps each pod's object, and so its exit code, after it has gone. */
export function keepExits(namespace: TestNamespace, deployment: any) {
  deployment.spec.template.metadata.finalizers = ['example.com/keep-exit'];
  afterTest(async () => {
    await namespace.kubectl('delete', `deployment/${deployment.metadata.name}`, '--ignore-not-found');
    for (const { name } of await namespace.pods(`app=${deployment.metadata.name}`))
      await namespace.kubectl('patch', 'pod', name, '--type=merge', '-p={"metadata":{"finalizers":null}}');
  });
}

/** Waits until the app's deleted pods have ended, and tells how. Kubernetes keeps these times to the second. */
export function exitsOf(namespace: TestNamespace, app: string): Promise<{ exitCode: number; seconds: number }[]> {
  return eventually(async () => {
    const { items } = await namespace.get('pods', `--selector=app=${app}`);
    const { items: stops } = await namespace.get('events', '--field-selector=reason=Killing');
    return items
      .filter(({ metadata }: any) => metadata.deletionTimestamp)
      .map(({ metadata, status }: any) => {
        const { exitCode, finishedAt } = status.containerStatuses[0].state.terminated;
        const stop = stops.find(({ involvedObject }: any) => involvedObject.uid === metadata.uid);
        return { exitCode, seconds: (Date.parse(finishedAt) - Date.parse(stop.firstTimestamp)) / 1000 };
      });
  }, 60_000);
}
