import { Client } from 'undici';
import { median, progress, report } from '../report.js';
import { repeat, startSubject, type Subject } from './subject.js';

/** The server's CPU for a readiness probe with a memory check and one other. One at a time, so that none is shared. */
export async function measureProbes(rounds: number, probes: number): Promise<void> {
  progress('readiness probes');
  const [health, terminus] = await Promise.all([startSubject('health'), startSubject('terminus')]);
  for (const reconnects of [false, true]) {
    const count = reconnects ? probes / 5 : probes;
    const [ours, theirs]: [number[], number[]] = [[], []];
    // The first round only warms up.
    for (let round = 0; round <= rounds; round++) {
      ours.push(await cpuPerProbe(health, count, reconnects));
      theirs.push(await cpuPerProbe(terminus, count, reconnects));
    }
    report({
      name: reconnects ? "a probe on a new connection, as the kubelet's" : 'a probe',
      unit: 'us of CPU',
      ours: median(ours.slice(1)),
      peer: 'a terminus controller',
      theirs: median(theirs.slice(1)),
      atMost: 0.5,
    });
  }
  await Promise.all([health.stop(), terminus.stop()]);
}

async function cpuPerProbe(subject: Subject, count: number, reset: boolean): Promise<number> {
  const client = new Client(subject.origin);
  const before = await subject.read();
  await repeat(count, async () => {
    const { statusCode, body } = await client.request({ method: 'GET', path: '/health/readiness', reset });
    const text = await body.text();
    if (statusCode !== 200 || !text.includes('"heap"')) throw new Error(`A probe gave ${statusCode}: ${text}`);
  });
  const after = await subject.read();
  await client.close();
  return (after.cpuUs - before.cpuUs) / count;
}
