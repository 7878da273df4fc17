import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Candidate, type Claim } from './candidate.js';
import { holderOf, type Lease, released } from './lease.js';

const TIMING = { leaseMs: 3000, renewDeadlineMs: 2000, retryMs: 400, restMs: 300 };

/** Each candidate's clocks have an origin of their own. */
class Process {
  candidate: Candidate;
  /** How many versions its watch has delivered. */
  watched = 0;
  call: { claim?: Claim; answer?: { lease: Lease | undefined } } | undefined;

  constructor(
    identity: string,
    readonly skewMs: number,
  ) {
    this.candidate = new Candidate(identity, TIMING);
  }
}

/** An API server and three processes, between which any message may be late or lost. */
class World {
  time = 0;
  versions: (Lease | undefined)[] = [];
  /** Writes whose senders gave up, and which may still arrive. */
  strays: Claim[] = [];
  processes = [0, -600_000, 7777].map((skewMs, i) => new Process(`p${i}`, skewMs));
  restarts = 0;

  now = (process: Process) => this.time + process.skewMs;

  store(lease: Lease) {
    if (lease.metadata?.resourceVersion !== this.versions.at(-1)?.metadata?.resourceVersion) return undefined;
    this.versions.push({ ...lease, metadata: { resourceVersion: String(this.versions.length + 1) } });
    return this.versions.at(-1);
  }

  /** Moves a process's call on by one leg: it is sent, served, or answered. */
  step(process: Process) {
    const { call, candidate } = process;
    const now = this.now(process);
    if (!call) process.call = { claim: candidate.claim(now, new Date(now)) };
    else if (!call.answer) call.answer = { lease: call.claim ? this.store(call.claim.lease) : this.versions.at(-1) };
    else {
      if (!call.claim) candidate.read(call.answer.lease, now);
      else if (call.answer.lease) candidate.accepted(call.claim, call.answer.lease, now);
      process.call = call.claim && !call.answer.lease ? {} : undefined;
    }
  }

  exchange(process: Process) {
    do this.step(process);
    while (process.call);
  }

  giveUp(process: Process) {
    if (process.call?.claim && !process.call.answer) this.strays.push(process.call.claim);
    process.call = undefined;
  }

  deliverStray() {
    const claim = this.strays.shift();
    if (claim) this.store(claim.lease);
  }

  watch(process: Process) {
    if (process.watched < this.versions.length)
      process.candidate.watched(this.versions[process.watched++], this.now(process));
  }

  crash(process: Process) {
    this.giveUp(process);
    process.candidate = new Candidate(`restart${++this.restarts}`, TIMING);
    process.watched = this.versions.length;
  }

  shutDown(process: Process) {
    const lease = this.versions.at(-1);
    if (lease && holderOf(lease) === process.candidate.identity) this.store(released(lease, new Date(this.time)));
    this.crash(process);
  }

  leaders() {
    return this.processes.flatMap((process) => {
      const fence = process.candidate.fence(this.now(process));
      return fence === undefined ? [] : [{ identity: process.candidate.identity, fence }];
    });
  }
}

const actionsOf = (weights: Record<string, number>) =>
  fc.array(
    fc.record({
      kind: fc.constantFrom(...Object.entries(weights).flatMap(([kind, weight]) => Array<string>(weight).fill(kind))),
      who: fc.nat(2),
      ms: fc.constantFrom(1, 100, 400, 1000, 1999, 2000, 3000),
    }),
    { minLength: 50, maxLength: 300, size: 'max' },
  );
const NETWORK = { wait: 6, step: 10, exchange: 6, watch: 6, giveUp: 1, deliverStray: 1 };

function act(world: World, { kind, who, ms }: { kind: string; who: number; ms: number }) {
  if (kind === 'wait') world.time += ms;
  else world[kind as 'step'](world.processes[who]!);
}

test('there are never two leaders, each term has a higher fence, and a calm network elects one', () => {
  let terms = 0;
  const property = fc.property(actionsOf({ ...NETWORK, crash: 1, shutDown: 1 }), (actions) => {
    const world = new World();
    let [previous, highest] = ['[]', 0];
    for (const action of actions) {
      act(world, action);
      const leaders = world.leaders();
      if (JSON.stringify(leaders) === previous) continue;
      previous = JSON.stringify(leaders);
      expect(leaders.length).toBeLessThan(2);
      if (!leaders[0]) continue;
      expect(leaders[0].fence).toBeGreaterThan(highest);
      highest = leaders[0].fence;
      terms++;
    }
    for (let round = 0; round < 40; round++, world.time += 200)
      for (const process of world.processes) world.exchange(process);
    expect(world.leaders()).toHaveLength(1);
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
  expect(terms).toBeGreaterThan(3000);
});

test('deleting the Lease makes no second leader of a candidate that had seen it', () => {
  const property = fc.property(actionsOf(NETWORK), fc.nat(49), (actions, deletedAt) => {
    const world = new World();
    for (const process of [world.processes[0]!, ...world.processes]) world.exchange(process);
    return actions.every((action, i) => {
      if (i === deletedAt) world.versions.push(undefined);
      act(world, action);
      return world.leaders().length < 2;
    });
  });
  expect(fc.check(property, { seed: 6, numRuns: 1000 }).counterexample).toBeNull();
});
