import { setTimeout as delay } from 'node:timers/promises';
import type { DiscoveryClient } from 'nest-cloud-kubernetes/discovery';
import type { PlainApi } from '../plain-api.js';
import { median, report } from '../report.js';
import { serviceOf, sliceOf } from './fleet.js';

const EDITS = 41;

/** From a slice's edit to `watch`, beside a raw watch, in a service of `slices` slices. */
export async function measureChanges(
  api: PlainApi,
  discovery: DiscoveryClient,
  slices: number,
  size: number,
): Promise<void> {
  const service = `pods-${slices * size}`;
  const all = Array.from({ length: slices }, (_, i) => sliceOf(service, `${service}-${i}`, i, size));
  await api.send('POST', 'services', serviceOf(service));
  for (const slice of all) await api.send('POST', 'endpointslices', slice);

  const arrivals = { ours: 0, raw: 0 };
  const before = new Set(await discovery.getInstances(service));
  discovery.watch(service).subscribe(() => (arrivals.ours = performance.now()));
  const edited = `endpointslices?fieldSelector=metadata.name=${service}-0`;
  const { metadata } = await api.send<{ metadata: { resourceVersion: string } }>('GET', edited);
  let lastEvent: unknown;
  await api.watch(`${edited}&watch=true&resourceVersion=${metadata.resourceVersion}`, (event) => {
    arrivals.raw = performance.now();
    lastEvent = event;
  });
  await delay(500);

  const samples = { ours: [] as number[], raw: [] as number[] };
  for (let edit = 1; edit <= EDITS; edit++) {
    const sentAt = performance.now();
    await api.send('PUT', `endpointslices/${service}-0`, { ...all[0], endpoints: all[0]?.endpoints.slice(edit % 2) });
    do await delay(30);
    while (Math.min(arrivals.ours, arrivals.raw) < sentAt && performance.now() - sentAt < 10_000);
    if (arrivals.ours < sentAt) throw new Error('An edit did not reach `watch`.');
    if (arrivals.raw < sentAt)
      throw new Error(`The raw watch stopped, after ${JSON.stringify(lastEvent)?.slice(0, 300)}`);
    samples.ours.push(arrivals.ours - sentAt);
    samples.raw.push(arrivals.raw - sentAt);
  }
  const raw = median(samples.raw);
  const name = `a change among ${slices * size} pods`;
  report({ name, unit: 'ms', ours: median(samples.ours), peer: 'raw watch', theirs: raw, atMost: (raw + 5) / raw });
  const rebuilt = (await discovery.getInstances(service)).filter((instance) => !before.has(instance)).length;
  report({ name: `${name}, rebuilt`, unit: 'instances', ours: rebuilt, peer: 'its slice', theirs: size, atMost: 1 });
}
