import { NestCloudError, type ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { Dispatcher } from 'undici';
import { type Balancer, targetOf } from '../balancing/balancer.js';
import type { HttpCalls } from '../calls/contract.js';
import { type AxiosConfig, type ChooseOptions, LoadBalancer, type RequestOptions } from '../load-balancer.js';
import { balancingAdapter } from './axios-adapter.js';
import { BalancingDispatcher } from './balancing-dispatcher.js';
import { fetchThrough } from './fetch.js';
import { Origins, splitUrl } from './origins.js';

export class UndiciLoadBalancer extends LoadBalancer {
  readonly dispatcher: Dispatcher;
  readonly #origins: Origins;
  readonly #balancer: Balancer;

  constructor(balancer: Balancer, calls: HttpCalls) {
    super();
    this.#balancer = balancer;
    this.#origins = new Origins(balancer.discovery);
    this.dispatcher = new BalancingDispatcher(this.#origins, balancer, calls);
  }

  readonly fetch: typeof fetch = (input, init) => fetchThrough(this.dispatcher, input, init);

  request(url: string | URL, options?: RequestOptions): Promise<Dispatcher.ResponseData> {
    try {
      const { origin, path } = splitUrl(url);
      const method = options?.method ?? (options?.body ? 'PUT' : 'GET');
      // A spread with further members would give each request a hidden class of its own, which costs a third of a call.
      const request = Object.assign({}, options, { origin, path, method });
      return this.dispatcher.request(request as Dispatcher.RequestOptions);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  async choose(serviceId: string, { port, key, headers = {} }: ChooseOptions = {}): Promise<ServiceInstance> {
    if (typeof serviceId !== 'string') throw new NestCloudError('INVALID_ARGUMENT', "Give choose a service's name.");
    const target = targetOf({ serviceId, port, scheme: 'http' });
    let service = this.#balancer.service(target);
    if (!service.known) service = await this.#balancer.knownService(target);
    const header = (name: string): string | undefined =>
      Object.entries(headers).find(([given]) => given.toLowerCase() === name.toLowerCase())?.[1] ??
      (name === service.policy.hashHeader ? key : undefined);
    return service.pick({ key, header }, Math.random() * 100, performance.now()).instance;
  }

  axiosAdapter<Config extends AxiosConfig, Result>(axios: {
    getAdapter(name: 'http'): (config: Config) => Promise<Result>;
  }): (config: Config) => Promise<Result> {
    return balancingAdapter(axios.getAdapter('http'), this.dispatcher, (url) => this.#isService(url));
  }

  async #isService(url: string): Promise<boolean> {
    const origin = URL.canParse(url) ? new URL(url).origin : 'null';
    if (origin === 'null') return false;
    const target = this.#origins.targetOf(origin);
    const claim = this.#origins.claim(target);
    return claim === 'if-exists' ? !(await this.#balancer.knownService(target)).nameIsVacant : claim === 'yes';
  }
}
