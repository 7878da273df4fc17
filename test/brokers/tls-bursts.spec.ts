import { expect, test } from '@jest/globals';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { startPod } from '../../libs/loadbalancer/test/pods.js';
import { afterTest } from '../support/app.js';
import { startNode } from '../support/process.js';

test.each([
  [2000, 100],
  [300, 25],
])(
  '%i calls at once to three TLS pods, by a caller that runs %i ms in 100, all succeed once',
  async (calls, runsMs) => {
    const tls = selfSignedCertificate(['shop']);
    const pods = await Promise.all([0, 1, 2].map(() => startPod('ok', undefined, tls)));
    const env = { PODS: pods.map(({ url }) => url).join(' '), CA: tls.cert, CALLS: String(calls) };
    const caller = startNode(['dist/test/brokers/fixtures/tls-burst.js'], { env });
    await caller.printed(/Ready/);
    // As a CPU limit does it.
    const throttle = setInterval(() => {
      void caller.stop('SIGCONT');
      if (runsMs < 100) setTimeout(() => void caller.stop('SIGSTOP'), runsMs);
    }, 100);
    afterTest(() => (clearInterval(throttle), caller.stop('SIGKILL')));
    void caller.stop('SIGWINCH');

    expect(await caller.printed(/Ended with (.*)\n/)).toBe('["ok"]');
    expect(caller.output()).not.toContain('WARN');
    // A pod that is found stalled may get a few backups: all three run in this one busy process.
    expect(pods.flatMap(({ requests }) => requests).length).toBeLessThanOrEqual(calls * 1.05);
  },
);
