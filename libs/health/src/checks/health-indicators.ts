import type { HealthIndicatorFunction } from '@nestjs/terminus';

/** Lets a provider add its own indicator, in its constructor or in `onModuleInit`. */
export abstract class HealthIndicators {
  /** Adds a terminus check to `/health`, and to these groups. Throws `HEALTH_INDICATOR_INVALID`. */
  abstract add(name: string, check: HealthIndicatorFunction, groups?: readonly string[]): void;
}
