import type { EurekaNode } from '../eureka-node.js';
import { statusFields } from '../reports.js';
import { Batches } from './batches.js';
import { Reads } from './reads.js';
import type { RouteTable } from './routes.js';
import { Writes } from './writes.js';

/** Eureka's REST operations. The first match wins, and the busiest come first. */
export function operationsOf(node: EurekaNode): RouteTable {
  const { registry, commands, settings } = node;
  const reads = new Reads(registry, node.documents, node.warmUp, !settings.disableDelta);
  const writes = new Writes(registry, commands, settings.limits.body);
  const batches = new Batches(commands, node.id, settings.limits.batch, node.log);
  return {
    'apps/*/*': { PUT: writes.renew.bind(writes), DELETE: writes.cancel.bind(writes), GET: reads.instance.bind(reads) },
    'apps/delta': { GET: reads.delta.bind(reads) },
    apps: { GET: reads.all.bind(reads) },
    'apps/*': { POST: writes.register.bind(writes), GET: reads.application.bind(reads) },
    'apps/*/*/status': { PUT: writes.override.bind(writes), DELETE: writes.removeOverride.bind(writes) },
    'apps/*/*/metadata': { PUT: writes.mergeMetadata.bind(writes) },
    'instances/*': { GET: reads.instanceById.bind(reads) },
    'vips/*': { GET: (exchange, name) => reads.vip(exchange, 'byVip', name) },
    'svips/*': { GET: (exchange, name) => reads.vip(exchange, 'bySecureVip', name) },
    'peerreplication/batch': { POST: batches.take.bind(batches) },
    'peerreplication/silences': {
      GET: (exchange) => exchange.send(200, 'application/json', JSON.stringify(registry.silences())),
    },
    status: { GET: (exchange) => exchange.sendDocument(200, 'status', statusFields(node)) },
  };
}
