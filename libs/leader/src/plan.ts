import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import { DNS_SUBDOMAIN } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { Timing } from './election/candidate.js';
import type { LeaseName } from './election/lease-api.js';
import { leaderSettings, type LeaderSettings } from './settings.js';

/** What the settings come to for one app. */
export interface ElectionPlan {
  readonly enabled: boolean;
  readonly lease: LeaseName;
  readonly timing: Timing;
}

export interface AppIdentity {
  readonly applicationName: string | undefined;
  readonly namespace: string;
}

// client-go's rule: it leaves room for a second try at a renewal.
const RETRY_FACTOR = 1.2;

/** Throws where the settings name no Lease, or would allow two leaders. */
export function planElection({ enabled, election }: LeaderSettings, app: AppIdentity): ElectionPlan {
  const { leaseDuration, renewDeadline, retryPeriod, waitAfterRenewalFailure } = election;
  if (leaseDuration <= renewDeadline || renewDeadline <= retryPeriod * RETRY_FACTOR) {
    throw new NestCloudError(
      'CONFIG_INVALID',
      `Under ${leaderSettings.prefix}.election, lease-duration (${leaseDuration} ms) must exceed renew-deadline ` +
        `(${renewDeadline} ms), and that must exceed ${RETRY_FACTOR} times retry-period (${retryPeriod} ms).`,
    );
  }
  return {
    enabled: election.enabled ?? enabled,
    lease: {
      name: leaseName(election.lockName ?? app.applicationName),
      namespace: election.lockNamespace || app.namespace,
    },
    timing: {
      leaseMs: leaseDuration,
      renewDeadlineMs: renewDeadline,
      retryMs: retryPeriod,
      restMs: waitAfterRenewalFailure,
    },
  };
}

function leaseName(name: string | undefined): string {
  if (name !== undefined && DNS_SUBDOMAIN.test(name)) return name;
  throw new NestCloudError(
    'LEASE_UNNAMED',
    name === undefined
      ? "The Lease has no name. Write LeaderModule.forRoot({ lease: 'NAME' }), or set nest.application.name."
      : `The application's name ${quote(name)} cannot name a Lease. Write LeaderModule.forRoot({ lease: 'NAME' }), ` +
          'with lower-case letters, digits, "-" and ".".',
  );
}
