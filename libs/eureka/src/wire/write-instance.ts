import type { Fields } from './fields.js';
import type { DataCenter, InstanceInfo, Metadata } from './instance-info.js';

const EMPTY_MAP = { '@class': 'java.util.Collections$EmptyMap' };

/**
 * An instance in the shape of Eureka's JSON, from which the XML is written too. Java readers refuse fields that
 * they do not know, so there are no others. `compact` leaves out what a caller does not need.
 */
export function instanceFields(info: InstanceInfo, compact = false): Fields {
  const full = compact ? undefined : info;
  return {
    instanceId: info.instanceId,
    hostName: info.hostName,
    app: info.app,
    ipAddr: info.ipAddr,
    sid: full?.sid,
    status: info.status,
    overriddenStatus: full?.overriddenStatus,
    port: { $: info.port, '@enabled': String(info.portEnabled) },
    securePort: { $: info.securePort, '@enabled': String(info.securePortEnabled) },
    countryId: full?.countryId,
    dataCenterInfo: dataCenterFields(info.dataCenter),
    leaseInfo: full?.lease,
    metadata: full && (isEmpty(info.metadata) ? EMPTY_MAP : info.metadata),
    appGroupName: full?.appGroupName,
    homePageUrl: full?.homePageUrl,
    statusPageUrl: full?.statusPageUrl,
    healthCheckUrl: full?.healthCheckUrl,
    secureHealthCheckUrl: full?.secureHealthCheckUrl,
    vipAddress: info.vipAddress,
    secureVipAddress: info.secureVipAddress,
    isCoordinatingDiscoveryServer: full && 'false',
    lastUpdatedTimestamp: String(info.lastUpdatedTimestamp),
    lastDirtyTimestamp: full && String(info.lastDirtyTimestamp),
    actionType: info.actionType,
    asgName: info.asgName,
  };
}

function isEmpty(metadata: Metadata): boolean {
  return Object.keys(metadata).length === 0;
}

// The class follows from the name, since one that a reader cannot load would fail its whole fetch.
function dataCenterFields({ name, metadata }: DataCenter): Fields {
  if (name === 'Amazon') return { '@class': 'com.netflix.appinfo.AmazonInfo', name, metadata };
  return { '@class': 'com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo', name };
}
