import { Pool } from 'undici';
import { drive } from '../drive.js';
import { median, progress, report } from '../report.js';
import { startSubject, type Subject } from './subject.js';

const IN_FLIGHT = 32;

/** What `enableGracefulShutdown` costs until the signal: it counts every connection and every handler. */
export async function measureDrain(rounds: number, requests: number): Promise<void> {
  progress('requests to an app that can drain');
  const subjects = await Promise.all([startSubject('drained-routes'), startSubject('routes')]);
  const samples = subjects.map((): number[] => []);
  for (let round = 0; round <= rounds; round++)
    for (const [i, subject] of subjects.entries()) samples[i]?.push(await cpuPerRequest(subject, requests));
  // The first round only warms up.
  const [ours = NaN, theirs = NaN] = samples.map((taken) => median(taken.slice(1)));
  report({
    name: 'a request, with the shutdown on',
    unit: 'us of CPU',
    ours,
    peer: 'plain Nest',
    theirs,
    atMost: 1.05,
  });
  await Promise.all(subjects.map((subject) => subject.stop()));
}

async function cpuPerRequest(subject: Subject, count: number): Promise<number> {
  const pool = new Pool(subject.origin);
  const before = await subject.read();
  await drive(count, IN_FLIGHT, async () => {
    const { statusCode, body } = await pool.request({ method: 'GET', path: '/items' });
    await body.dump();
    if (statusCode !== 200) throw new Error(`A request gave ${statusCode}`);
  });
  const after = await subject.read();
  await pool.close();
  return (after.cpuUs - before.cpuUs) / count;
}
