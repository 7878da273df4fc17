import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { instanceFields, type InstanceInfo } from 'nest-cloud-kubernetes/eureka/internal';
import type { Documents } from '../encoding/documents.js';
import type { Body } from '../encoding/list-encoder.js';
import type { Registry } from '../registry/registry.js';
import type { WarmUp } from '../warm-up.js';
import type { Exchange } from './exchange.js';

type Choice = (documents: ReturnType<Documents['in']>) => Body | Promise<Body> | undefined;

/** The operations that read the registry. */
export class Reads {
  constructor(
    private readonly registry: Registry,
    private readonly documents: Documents,
    private readonly warmUp: WarmUp,
    private readonly servesDeltas: boolean,
  ) {}

  all(exchange: Exchange): Promise<void> {
    return this.#list(exchange, (documents) => documents.all());
  }

  delta(exchange: Exchange): void | Promise<void> {
    return this.servesDeltas ? this.#list(exchange, (documents) => documents.delta()) : exchange.end(403);
  }

  application(exchange: Exchange, app: string): Promise<void> {
    return this.#list(exchange, (documents) => {
      const list = this.registry.catalog.byApp.get(app.toUpperCase());
      return list && documents.application(list);
    });
  }

  vip(exchange: Exchange, index: 'byVip' | 'bySecureVip', name: string): Promise<void> {
    return this.#list(exchange, (documents) => documents.vip(this.registry.catalog[index].get(name)));
  }

  instance(exchange: Exchange, app: string, id: string): void {
    this.#instance(exchange, this.registry.catalog.all.get(app.toUpperCase(), id));
  }

  instanceById(exchange: Exchange, id: string): void {
    this.#instance(exchange, this.registry.catalog.findById(id));
  }

  #instance(exchange: Exchange, listed: InstanceInfo | undefined): void {
    if (!listed) return exchange.end(404);
    const info = this.registry.leaseOf(listed.app, listed.id)?.current ?? listed;
    exchange.sendDocument(200, 'instance', instanceFields(info));
  }

  async #list(exchange: Exchange, choose: Choice): Promise<void> {
    // A peer that is starting too must not wait, or the two would wait for each other.
    if (!this.warmUp.isOver && !exchange.fromPeer) await this.warmUp.waitBriefly();
    if (!this.warmUp.isOver) throw new NestCloudError('EUREKA_WARMING_UP', 'The registry is still filling. Ask again.');
    const { variant } = exchange;
    const body = await choose(this.documents.in(variant));
    if (body) exchange.sendList(body, variant);
    else exchange.end(404);
  }
}
