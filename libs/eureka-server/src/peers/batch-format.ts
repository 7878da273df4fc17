import {
  type Fields,
  fieldsOf,
  instanceFields,
  type InstanceInfo,
  integerOf,
  listOf,
  malformed,
  parseJson,
  readInstance,
  statusNamed,
  textOf,
} from 'nest-cloud-kubernetes/eureka/internal';
import { ACTIONS, type Command } from '../registry/commands.js';

export interface ItemResult {
  readonly status: number;
  readonly newer?: InstanceInfo;
}

/** One item of `replicationList`. `info` is the sender's record as it is now, which a cancelled instance lacks. */
export function writeItem(command: Command, info: InstanceInfo | undefined): string {
  const { action } = command;
  const isOverride = action === 'StatusUpdate' || action === 'DeleteStatusOverride';
  const hasOverride = action === 'Heartbeat' && info?.overriddenStatus !== 'UNKNOWN';
  return JSON.stringify({
    appName: command.app,
    id: command.id,
    lastDirtyTimestamp: info?.lastDirtyTimestamp ?? command.lastDirtyTimestamp,
    overriddenStatus: hasOverride ? info?.overriddenStatus : undefined,
    status: isOverride ? command.status : info?.status,
    instanceInfo: action === 'Register' && info ? instanceFields(info) : undefined,
    action,
  });
}

export function writeBatch(items: readonly string[]): string {
  return `{"replicationList":[${items.join(',')}]}`;
}

export function itemsOf(batch: Fields): readonly unknown[] {
  if (!('replicationList' in batch)) throw malformed('The body has no "replicationList"');
  return listOf(batch.replicationList);
}

export function readItem(value: unknown): Command {
  const item = fieldsOf(value, 'An item') ?? {};
  const action = ACTIONS.find((name) => name === item.action);
  if (!action) throw malformed(`action must be one of ${ACTIONS.join(', ')}`);
  if (action === 'Register') {
    const instance = readInstance(item.instanceInfo);
    return { action, app: instance.app, id: instance.id, instance };
  }
  const status = statusNamed(item.status);
  if (action === 'StatusUpdate' && !status) throw malformed('StatusUpdate needs a status');
  return {
    action,
    app: textOf(item.appName, 'appName')?.toUpperCase() ?? '',
    id: textOf(item.id, 'id') ?? '',
    status,
    overriddenStatus: statusNamed(item.overriddenStatus),
    lastDirtyTimestamp: integerOf(item.lastDirtyTimestamp, 'lastDirtyTimestamp'),
  };
}

export function writeResults(results: readonly ItemResult[]): string {
  const responseList = results.map(({ status, newer }) => ({
    statusCode: status,
    responseEntity: newer && instanceFields(newer),
  }));
  return JSON.stringify({ responseList });
}

export function readResults(json: string): ItemResult[] {
  const body = fieldsOf(parseJson(json), 'The body');
  if (!body || !('responseList' in body)) throw malformed('The body has no "responseList"');
  return listOf(body.responseList).map((value) => {
    const { statusCode, responseEntity } = fieldsOf(value, 'A result') ?? {};
    const status = integerOf(statusCode, 'statusCode') ?? 500;
    return { status, newer: status === 409 ? readableInstance(responseEntity) : undefined };
  });
}

/** One odd record must not make the whole batch count as unsent, and be repeated for ever. */
function readableInstance(value: unknown): InstanceInfo | undefined {
  try {
    return readInstance(value);
  } catch {
    return undefined;
  }
}
