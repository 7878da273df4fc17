import { quote } from 'nest-cloud-kubernetes/core/internal';
import {
  instanceFields,
  type InstanceStatus,
  integerOf,
  malformed,
  readInstance,
  readMetadata,
  STATUSES,
  statusNamed,
} from 'nest-cloud-kubernetes/eureka/internal';
import type { Command, Commands } from '../registry/commands.js';
import type { Registry } from '../registry/registry.js';
import type { Exchange } from './exchange.js';

const DIRTY_TIMESTAMP = /(?:^|&)lastDirtyTimestamp=([^&]*)/;

/** The operations that change one instance. */
export class Writes {
  constructor(
    private readonly registry: Registry,
    private readonly commands: Commands,
    private readonly maxBodyBytes: number,
  ) {}

  async register(exchange: Exchange, name: string): Promise<void> {
    const parse = await exchange.receive(this.maxBodyBytes, ['json', 'xml']);
    const instance = readInstance((await parse()).instance);
    const { app, id } = instance;
    if (app !== name.toUpperCase())
      throw malformed(`Mismatched appName, expecting ${quote(name.toUpperCase())} but was ${quote(app)}`);
    this.commands.execute({ action: 'Register', app, id, instance }, exchange.fromPeer);
    exchange.end(204);
  }

  renew(exchange: Exchange, app: string, id: string): void {
    const overriddenStatus = exchange.fromPeer ? statusNamed(exchange.query.get('overriddenstatus')) : undefined;
    const status = exchange.fromPeer ? statusNamed(exchange.query.get('status')) : undefined;
    this.#execute(exchange, { action: 'Heartbeat', app, id, status, overriddenStatus });
  }

  cancel(exchange: Exchange, app: string, id: string): void {
    this.#execute(exchange, { action: 'Cancel', app, id });
  }

  override(exchange: Exchange, app: string, id: string): void {
    this.#execute(exchange, { action: 'StatusUpdate', app, id, status: statusIn(exchange.query.get('value')) });
  }

  removeOverride(exchange: Exchange, app: string, id: string): void {
    const status = statusIn(exchange.query.get('value') ?? 'UNKNOWN');
    this.#execute(exchange, { action: 'DeleteStatusOverride', app, id, status });
  }

  /** As in Eureka, the edit moves no timestamp, and the owner's next registration undoes it. */
  mergeMetadata(exchange: Exchange, app: string, id: string): void {
    const info = this.registry.leaseOf(app.toUpperCase(), id)?.info;
    if (!info) return exchange.end(404);
    // Reversed, so that the first value of a key wins.
    const edits = Object.fromEntries([...exchange.query].reverse());
    const instance = { ...info, metadata: readMetadata({ ...info.metadata, ...edits }) };
    exchange.end(this.commands.execute({ action: 'Register', app: info.app, id, instance }, exchange.fromPeer).status);
  }

  #execute(exchange: Exchange, { action, app, id, status, overriddenStatus }: Command): void {
    // Every heartbeat comes this way, and parsing the whole query would be its largest cost.
    const lastDirtyTimestamp = integerOf(DIRTY_TIMESTAMP.exec(exchange.search)?.[1], 'lastDirtyTimestamp');
    const command = { action, app: app.toUpperCase(), id, status, overriddenStatus, lastDirtyTimestamp };
    const outcome = this.commands.execute(command, exchange.fromPeer);
    if (outcome.newer) exchange.sendDocument(outcome.status, 'instance', instanceFields(outcome.newer));
    else exchange.end(outcome.status);
  }
}

function statusIn(value: string | null): InstanceStatus {
  const status = statusNamed(value);
  if (!status) throw malformed(`value must be one of ${STATUSES.join(', ')}`);
  return status;
}
