import type { ModuleMetadata } from '@nestjs/common';
import { KubernetesModule } from 'nest-cloud-kubernetes/kubernetes';
import { LeaderModule, type LeaderOptions, Leadership } from 'nest-cloud-kubernetes/leader';
import type { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { boot, type ProcessInput } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';

/** A Lease that outlasts every test, so that a takeover can only follow a release. */
export const LONG = { leaseDuration: '10m', renewDeadline: '5m', retryPeriod: 100 };
export const SHORT = { leaseDuration: '2s', renewDeadline: '1500ms', retryPeriod: 100, waitAfterRenewalFailure: 0 };

export { startApi } from '../../../test/support/api.js';

export async function candidate(
  api: Pick<EmbeddedApiServer, 'options'>,
  election: LeaderOptions['election'] = LONG,
  { imports = [], ...rest }: ModuleMetadata & ProcessInput = {},
) {
  const { app, logs } = await boot({
    imports: [...imports, KubernetesModule.forRoot(api.options), LeaderModule.forRoot({ lease: 'jobs', election })],
    ...rest,
  });
  const leadership = app.get(Leadership);
  const changes: boolean[] = [];
  leadership.changes.subscribe((isLeader) => changes.push(isLeader));
  const until = (what: string, holds: () => boolean) =>
    eventually(() => {
      if (!holds()) throw new Error(`It does not ${what}:\n${logs.join('\n')}`);
    }, 25_000);
  const leads = () => until('lead', () => leadership.isLeader);
  const follows = (identity: string) => until(`follow ${identity}`, () => leadership.leaderId === identity);
  return { app, logs, leadership, changes, leads, follows };
}

export async function leader(...args: Parameters<typeof candidate>) {
  const started = await candidate(...args);
  await started.leads();
  return started;
}

export const specOf = (api: EmbeddedApiServer) => api.get<any>('Lease', 'jobs')?.spec;

export function setLease(api: EmbeddedApiServer, spec: object) {
  api.apply({ kind: 'Lease', metadata: { name: 'jobs' }, spec });
}

/** Waits until the Lease has been renewed this many more times. */
export async function renewals(api: EmbeddedApiServer, count: number) {
  const seen = new Set([specOf(api)?.renewTime]);
  await eventually(() => {
    if (seen.add(specOf(api)?.renewTime).size <= count) throw new Error('The Lease is not being renewed');
  });
}
