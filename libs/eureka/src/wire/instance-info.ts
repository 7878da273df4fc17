/** In the order of their names, which is the order of the registry's hash. */
export const STATUSES = ['DOWN', 'OUT_OF_SERVICE', 'STARTING', 'UNKNOWN', 'UP'] as const;
export type InstanceStatus = (typeof STATUSES)[number];

export const ACTION_TYPES = ['ADDED', 'MODIFIED', 'DELETED'] as const;
export type ActionType = (typeof ACTION_TYPES)[number];

export type Metadata = Readonly<Record<string, string>>;

export interface DataCenter {
  readonly name: 'MyOwn' | 'Netflix' | 'Amazon';
  /** Only Amazon has any. */
  readonly metadata?: Metadata;
}

/** The timestamps are milliseconds since the epoch, and 0 for never. */
export interface LeaseInfo {
  readonly renewalIntervalInSecs: number;
  readonly durationInSecs: number;
  readonly registrationTimestamp: number;
  readonly lastRenewalTimestamp: number;
  readonly evictionTimestamp: number;
  readonly serviceUpTimestamp: number;
}

/** One instance as Eureka describes it. It is immutable, so whatever was encoded from it stays true. */
export interface InstanceInfo {
  /** What names it in URLs: `instanceId`, else Amazon's, else the host name. */
  readonly id: string;
  readonly instanceId?: string;
  readonly hostName: string;
  /** In upper case. */
  readonly app: string;
  readonly ipAddr: string;
  readonly sid?: string;
  readonly status: InstanceStatus;
  /** `UNKNOWN` means that there is no override. */
  readonly overriddenStatus: InstanceStatus;
  readonly port: number;
  readonly portEnabled: boolean;
  readonly securePort: number;
  readonly securePortEnabled: boolean;
  readonly countryId: number;
  readonly dataCenter: DataCenter;
  readonly lease: LeaseInfo;
  readonly metadata: Metadata;
  readonly appGroupName?: string;
  readonly homePageUrl?: string;
  readonly statusPageUrl?: string;
  readonly healthCheckUrl?: string;
  readonly secureHealthCheckUrl?: string;
  readonly vipAddress?: string;
  readonly secureVipAddress?: string;
  readonly lastUpdatedTimestamp: number;
  /** The owner's clock at its last change. Of two records of one instance, the greater is the newer. */
  readonly lastDirtyTimestamp: number;
  readonly actionType?: ActionType;
  readonly asgName?: string;
}

/** Unique in a registry, since names hold no control characters. */
export function keyOf(app: string, id: string): string {
  return `${app}\n${id}`;
}

export function statusNamed(name: unknown): InstanceStatus | undefined {
  const upper = typeof name === 'string' ? name.toUpperCase() : undefined;
  return STATUSES.find((status) => status === upper);
}

/** The names in a `vipAddress`, which may be a comma list. */
export function vipsOf(address: string | undefined): string[] {
  return (address?.split(',') ?? []).map((vip) => vip.trim()).filter((vip) => vip !== '');
}
