import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { WebSocket } from 'ws';
import { Broker, lackingFor } from '../brokers/support/brokers.js';
import { afterTest } from '../support/app.js';
import { describeUnless } from '../support/programs.js';
import { describePods, kubectl, NODE_IP, useNamespace } from './support/harness.js';
import { deploySamples } from './support/samples.js';

describePods('the worker sample', () => {
  const namespace = useNamespace();

  describeUnless(lackingFor('Redis'), 'whose pod is deleted', () => {
    test('closes its WebSocket with 1001, and stores the report in hand before the archive closes', async () => {
      const redis = new Broker('Redis', NODE_IP);
      afterTest(() => redis.stop());
      await redis.start();
      await kubectl(['label', 'namespace', namespace.name, 'pod-security.kubernetes.io/enforce=restricted']);
      await deploySamples(namespace, 'k8s/worker');
      // The lab cannot pull Redis's image.
      await namespace.kubectl('set', 'env', 'deployment/worker', `QUEUE_HOST=${NODE_IP}`, `QUEUE_PORT=${redis.port}`);
      await namespace.rolledOut('worker');
      const [{ name, ip }] = await namespace.settled('worker', 1);

      const socket = new WebSocket(`ws://${ip}:8080`);
      await once(socket, 'open');
      const [started, closed] = [once(socket, 'message'), once(socket, 'close')];
      const log = namespace.kubectl('logs', '--follow', name);
      expect((await fetch(`http://${ip}:8080/reports/January`, { method: 'POST' })).status).toBe(202);
      expect(JSON.parse(String((await started)[0]))).toEqual({ event: 'started', data: 'January' });
      await namespace.kubectl('delete', 'pod', name);

      expect((await closed)[0]).toBe(1001);
      expect(await log).toMatch(/Shutting down.*Stored "January".*Closed/s);
    }, 900_000);
  });
});
