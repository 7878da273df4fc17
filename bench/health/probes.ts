import { Client } from 'undici';
import { drive } from '../drive.js';
import { median, progress, report } from '../report.js';
import { startSubject, type Subject } from './subject.js';

/** The server's CPU for a readiness probe with a memory check and one other. One at a time, so that none is shared. */
export async function measureProbes(rounds: number, probes: number): Promise<void> {
  progress('readiness probes');
  const subjects = await Promise.all([startSubject('health'), startSubject('terminus'), startSubject('floor')]);
  for (const reconnects of [false, true]) {
    const samples = subjects.map((): number[] => []);
    for (let round = 0; round <= rounds; round++) {
      for (const [i, subject] of subjects.entries())
        samples[i]?.push(await cpuPerProbe(subject, reconnects ? probes / 5 : probes, reconnects));
    }
    // The first round only warms up.
    const [ours = NaN, terminus = NaN, floor = NaN] = samples.map((taken) => median(taken.slice(1)));
    const row = {
      name: reconnects ? "a probe on a new connection, as the kubelet's" : 'a probe',
      unit: 'us of CPU',
      ours,
    };
    report({ ...row, peer: 'a terminus controller', theirs: terminus, atMost: 0.5 });
    report({ ...row, peer: 'node:http and the checks alone', theirs: floor });
  }
  await Promise.all(subjects.map((subject) => subject.stop()));
}

async function cpuPerProbe(subject: Subject, count: number, reset: boolean): Promise<number> {
  const client = new Client(subject.origin);
  const before = await subject.read();
  await drive(count, 1, async () => {
    const { statusCode, body } = await client.request({ method: 'GET', path: '/health/readiness', reset });
    const text = await body.text();
    if (statusCode !== 200 || !text.includes('"heap"')) throw new Error(`A probe gave ${statusCode}: ${text}`);
  });
  const after = await subject.read();
  await client.close();
  return (after.cpuUs - before.cpuUs) / count;
}
