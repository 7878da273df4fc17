import { expect, test } from '@jest/globals';
import type { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { specOf, startApi } from '../../libs/leader/test/candidates.js';
import { eventually } from '../support/eventually.js';
import { startNode } from '../support/process.js';

// The Lease outlasts the tests, so a takeover can only follow a release.
const start = (program: string, api: EmbeddedApiServer) =>
  startNode(
    [
      `dist/test/cluster/fixtures/${program}.js`,
      '--nest.application.name=jobs',
      '--nest.cloud.kubernetes.leader.election.lease-duration=10m',
    ],
    { env: api.env },
  );
const timeOf = (event: string) => new RegExp(`"event":"${event}".*?"at":(\\d+)`);

test('a follower stays alive, and takes over at SIGTERM once the work has stopped', async () => {
  const api = await startApi();
  const first = start('leader', api);
  await first.printed(timeOf('work'));
  const second = start('leader', api);
  await second.printed(/Following/);
  // Between two watches it has no socket, and only a timer that would not keep it alive.
  const bothWatch = () => eventually(() => expect(api.openWatches).toBe(2));
  await bothWatch();
  const watches = () => api.requests.filter(({ verb }) => verb === 'watch').length;
  const before = watches();
  api.faults.dropWatches();
  const watchAgain = eventually(() => expect(watches()).toBeGreaterThanOrEqual(before + 2)).then(bothWatch);
  expect(await Promise.race([second.exitCode, watchAgain.then(() => 'alive')])).toBe('alive');

  expect(await first.stop('SIGTERM')).toBe(0);
  const stoppedAt = Number(await first.printed(timeOf('stopped')));
  expect(Number(await first.printed(timeOf('destroyed')))).toBeGreaterThanOrEqual(stoppedAt);
  expect(Number(await second.printed(timeOf('work')))).toBeGreaterThanOrEqual(stoppedAt);
  expect(second.output()).toContain('"fence":2');
}, 120_000);

test('a Job with no standing task exits by itself, and as the leader releases the Lease', async () => {
  const api = await startApi();
  const leading = start('leader-job', api);
  expect(await leading.exitCode).toBe(0);
  expect(leading.output()).toContain('isLeader: true');
  expect(specOf(api).holderIdentity).toBe('');

  api.apply({ kind: 'Lease', metadata: { name: 'jobs' }, spec: { holderIdentity: 'other' } });
  const following = start('leader-job', api);
  expect(await following.exitCode).toBe(0);
  expect(following.output()).toContain('isLeader: false');
}, 120_000);
