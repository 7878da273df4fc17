import { expect, test } from '@jest/globals';
import { afterTest } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { apiServer, deployFixture, describeLab, describePods, kubectl, useNamespace } from './support/harness.js';

describePods('a fixture', () => {
  const namespace = useNamespace();

  test('runs in a pod, behind a Service', async () => {
    const [pod] = await deployFixture(namespace, { name: 'pod-name' });
    const { spec } = await namespace.get('service/pod-name');
    const answer = await eventually(
      () => fetch(`http://${spec.clusterIP}`, { signal: AbortSignal.timeout(2000) }),
      60_000,
    );
    expect(await answer.text()).toBe(pod?.name);
  });
});

describeLab("the lab's API server", () => {
  test.each(['freeze', 'kill'] as const)('can %s and be restored', async (fault) => {
    afterTest(apiServer.restore);
    const ask = () => kubectl(['get', '--raw=/readyz', '--request-timeout=2s']);
    await apiServer[fault]();
    await expect(ask()).rejects.toThrow();
    await apiServer.restore();
    expect(await ask()).toBe('ok');
  });
});
