import { expect, test } from '@jest/globals';
import { type Dispatcher, getGlobalDispatcher, interceptors, request, RetryAgent, setGlobalDispatcher } from 'undici';
import { afterTest } from '../../../test/support/app.js';
import { balanceOver, startPod } from './pods.js';

test.each<[string, (ours: Dispatcher) => Dispatcher]>([
  ['a RetryAgent', (ours) => new RetryAgent(ours)],
  ['an interceptor', (ours) => ours.compose(interceptors.redirect())],
])('as the global dispatcher inside %s, it reaches services and outside hosts', async (_name, wrap) => {
  const outside = await startPod('outside');
  const { balancer, text } = await balanceOver([await startPod('a')]);
  const before = getGlobalDispatcher();
  setGlobalDispatcher(wrap(balancer.dispatcher));
  afterTest(() => setGlobalDispatcher(before));
  const viaGlobal = async (url: string) => (await request(url)).body.text();
  expect([await viaGlobal('http://shop/'), await viaGlobal(outside.url)]).toEqual(['a', 'outside']);
  expect([await viaGlobal(outside.url), await text(outside.url)]).toEqual(['outside', 'outside']);
  expect(outside.requests).toHaveLength(3);
});
