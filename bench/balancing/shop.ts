import {
  Contributions,
  createInstance,
  type InstanceTraffic,
  type ServiceState,
} from 'nest-cloud-kubernetes/core/internal';
import { DiscoveryModule } from 'nest-cloud-kubernetes/discovery';
import { get, ServiceClient, ServiceClientModule, typed } from 'nest-cloud-kubernetes/http';
import { LoadBalancer, LoadBalancerModule, type LoadBalancerOptions } from 'nest-cloud-kubernetes/loadbalancer';
import { BehaviorSubject } from 'rxjs';
import { applicationOf } from '../application.js';
import type { Answer } from '../calls/pods.js';

@ServiceClient('shop')
class ShopClient {
  read = get('/', { response: typed<Answer>() });
}

export interface Shop {
  readonly balancer: LoadBalancer;
  readonly call: () => Promise<Answer>;
  readonly traffic: () => InstanceTraffic[];
  /** Lists the pods anew, numbered from `firstId`. Raising it by one replaces one pod. */
  readonly relist: (firstId: number) => void;
}

/** Runs `work` with an application whose service `shop` has a pod on each port. */
export async function withShop<T>(
  ports: readonly number[],
  options: LoadBalancerOptions,
  work: (shop: Shop) => Promise<T>,
): Promise<T> {
  const podOf = (id: number) =>
    createInstance({ serviceId: 'shop', instanceId: `pod-${id}`, host: '127.0.0.1', port: ports[id % ports.length]! });
  const stateOf = (firstId: number): ServiceState => ({
    stale: false,
    instances: ports.map((_, i) => podOf(firstId + i)),
  });
  const states = new BehaviorSubject(stateOf(0));
  const app = await applicationOf(
    DiscoveryModule.forRoot({ backends: [{ name: 'bench', getServices: async () => ['shop'], follow: () => states }] }),
    LoadBalancerModule.forRoot(options),
    ServiceClientModule.register([ShopClient]),
  );
  const client = app.get(ShopClient);
  return work({
    balancer: app.get(LoadBalancer),
    call: () => client.read(),
    traffic: () => app.get(Contributions).traffic.flatMap((read) => read()),
    relist: (firstId) => states.next(stateOf(firstId)),
  }).finally(() => app.close());
}
