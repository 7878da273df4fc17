import type { HealthRegistry } from '../checks/health-registry.js';
import { passes, type Report } from '../checks/report.js';
import {
  type Answer,
  type Endpoint,
  type Eventually,
  type HealthSettings,
  json,
  type Layout,
  NOT_FOUND,
  type Question,
  type Side,
  whenKnown,
} from 'nest-cloud-kubernetes/management/internal';
import { actuatorBody, actuatorComponent, type Depth, terminusBody, withSafeDetails } from './health-bodies.js';

const ACTUATOR_TYPE = 'application/vnd.spring-boot.actuator.v3+json';

/** `/health`, `/health/GROUP` and `/health/INDICATOR`. */
export class HealthEndpoint implements Endpoint {
  readonly method = 'GET';
  readonly takesSelector = true;

  constructor(
    private readonly registry: HealthRegistry,
    private readonly settings: HealthSettings,
    private readonly layout: Layout,
  ) {}

  answer({ side, selector, accept }: Question): Eventually<Answer> {
    const depth = this.#depth(side, selector);
    const ofMany = selector === undefined ? this.registry.checkAll() : this.registry.checkGroup(selector);
    const checked = ofMany ?? (depth === 'status' ? undefined : this.registry.checkIndicator(selector ?? ''));
    if (!checked) return NOT_FOUND;

    const asActuator = (report: Report, shown: Depth): object => {
      if (selector === undefined) return actuatorBody(report, shown, this.registry.groups);
      const [only, ...others] = Object.entries(report.components);
      return ofMany || !only || others.length > 0 ? actuatorBody(report, shown) : actuatorComponent(...only, shown);
    };
    const wantsActuator = accept?.includes('application/vnd.spring-boot.actuator.') ?? false;
    return whenKnown(checked, (report) => {
      const status = passes(report) ? 200 : 503;
      const render = (shown: Depth): Answer =>
        wantsActuator
          ? json(asActuator(report, shown), status, ACTUATOR_TYPE)
          : json(terminusBody(report, shown), status);
      return withSafeDetails(depth, render);
    });
  }

  #depth(side: Side, group?: string): Depth {
    const own = group === undefined ? undefined : this.settings.group[group];
    const details = own?.showDetails ?? this.settings.showDetails;
    const components = own?.showComponents ?? this.settings.showComponents ?? details ?? 'always';
    if (components !== 'always' && !this.layout.shows(components, side)) return 'status';
    return this.layout.shows(details ?? 'when-authorized', side) ? 'details' : 'components';
  }
}
