import { expect, test } from '@jest/globals';
import { get, ServiceClient, ServiceClientModule } from 'nest-cloud-kubernetes/http';
import { useFastClock } from '../../../test/support/clock.js';
import { balanceOver, type Handler, startPod } from '../../loadbalancer/test/pods.js';

@ServiceClient('shop')
class Shop {
  report = get('/', { responseType: 'text' });
}

test('a body that takes longer than timeouts.headers is fetched once', async () => {
  useFastClock();
  const slow: Handler = (_, response) => (response.write('a long '), setTimeout(() => response.end('report'), 1000));
  const pods = [await startPod('a', slow), await startPod('b', slow)];
  const imports = [ServiceClientModule.register([Shop])];
  const { app } = await balanceOver(pods, { timeouts: { headers: 400, overall: 1500 } }, { imports });
  expect(await app.get(Shop).report()).toBe('a long report');
  expect(pods.flatMap(({ requests }) => requests)).toHaveLength(1);
});
