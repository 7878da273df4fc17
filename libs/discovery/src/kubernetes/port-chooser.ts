import type { Log, ServiceState } from 'nest-cloud-kubernetes/core/internal';
import { choosePort, listPorts, noSuchPort, type Port, type PortWish, undeclaredPort } from '../ports.js';
import { type ServiceRecord, titleOf } from './service-record.js';

/** Chooses a Service's port, and warns where its owner should have named one. */
export class PortChooser {
  constructor(private readonly log: Log) {}

  choose<P extends Port>(service: ServiceRecord, ports: readonly P[], wish: PortWish): P | undefined {
    const choice = choosePort(ports, wish);
    if (choice?.guessed) {
      this.log.warn(
        `Using ${choice.port.name}, the first port that may suit, of the Service ${titleOf(service)} (${listPorts(ports)}). Name one in its primary-port-name label or in primaryPortName.`,
      );
    }
    return choice?.port;
  }

  /** For when `choose` finds none. */
  undeclared(service: ServiceRecord, ports: readonly Port[], wish: PortWish): Port | undefined {
    return service.headless ? undeclaredPort(ports, wish) : undefined;
  }

  noSuchPort(service: ServiceRecord, ports: readonly Port[], wish: PortWish): ServiceState {
    const state = noSuchPort(titleOf(service), ports, wish);
    if (state.absence && wish.port === undefined) this.log.warn(state.absence.message);
    return state;
  }
}
