import type { INestApplicationContext } from '@nestjs/common';
import {
  DiscoveryModule,
  HealthModule,
  KubernetesModule,
  LoadBalancer,
  LoadBalancerModule,
  ManagementServer,
} from 'nest-cloud-kubernetes';
import { request } from 'undici';
import { applicationOf } from '../application.js';
import { drive } from '../drive.js';
import { median, progress, report } from '../report.js';
import { startSubject } from './subject.js';

/** A scrape every 15 s of an app that makes some 300 calls a second. */
const CALLS_PER_SCRAPE = 5000;

/** The caller's CPU for a call, with `metrics` exposed and scraped, and with no HealthModule. The balancer counts in both. */
export async function measureMetrics(rounds: number, calls: number): Promise<void> {
  progress('calls with metrics');
  const provider = await startSubject('health');
  const balancer = () => [
    KubernetesModule.forRoot({ enabled: false }),
    DiscoveryModule.forRoot({ instances: { provider: [provider.origin] } }),
    LoadBalancerModule.forRoot(),
  ];
  const health = HealthModule.forRoot({
    server: { port: 0, address: '127.0.0.1' },
    endpoints: { web: { exposure: { include: ['metrics'] } } },
  });
  const [scraped, plain] = [await applicationOf(...balancer(), health), await applicationOf(...balancer())];
  const scrape = async (): Promise<void> => {
    const { body } = await request(`http://127.0.0.1:${scraped.get(ManagementServer).port}/metrics`);
    if (!(await body.text()).includes('nest_cloud_loadbalancer_')) throw new Error('The scrape shows no calls.');
  };

  const [ours, theirs]: [number[], number[]] = [[], []];
  // The first round only warms up.
  for (let round = 0; round <= rounds; round++) {
    ours.push(await cpuPerCall(scraped, calls, scrape));
    theirs.push(await cpuPerCall(plain, calls));
  }
  report({
    name: 'a call with metrics',
    unit: 'us of CPU',
    ours: median(ours.slice(1)),
    peer: 'without',
    theirs: median(theirs.slice(1)),
    atMost: 1.1,
  });
  await Promise.all([scraped.close(), plain.close(), provider.stop()]);
}

async function cpuPerCall(app: INestApplicationContext, calls: number, scrape?: () => Promise<void>): Promise<number> {
  const balancer = app.get(LoadBalancer);
  const call = async (): Promise<void> => (await balancer.request('http://provider/health/liveness')).body.dump();
  const before = process.cpuUsage();
  for (let left = calls; left > 0; left -= CALLS_PER_SCRAPE) {
    await drive(Math.min(left, CALLS_PER_SCRAPE), 16, call);
    await scrape?.();
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / calls;
}
