import type { RequestMethod } from '@nestjs/common';
import type { ApplicationConfig } from '@nestjs/core';
import { expectPrivateMember } from './private-member.js';

const MATCHES_NOTHING = /(?!)/;

/** A route that is served without the global prefix. */
export interface Exclusion {
  readonly path: string;
  readonly requestMethod: RequestMethod;
  /** Matches the route as its controller spells it. */
  readonly pathRegex: RegExp;
}

/** Nest's middleware takes hold of the list of exclusions before any module's `configure`, so there must be one. */
export function ensureExclusionList(config: ApplicationConfig): void {
  if (expectExclusions(hasOptions(config)))
    config.setGlobalPrefixOptions({ exclude: [], ...config.getGlobalPrefixOptions() });
}

/** Only `app.setGlobalPrefix` takes exclusions in public, and a module has no way to the app. */
export function excludeFromPrefix(config: ApplicationConfig, ours: readonly Exclusion[]): void {
  if (!hasOptions(config) || !config.getGlobalPrefix()) return;
  const options = config.getGlobalPrefixOptions();
  const theirs = options.exclude ?? [];
  if (!expectExclusions(theirs.every((exclusion) => 'pathRegex' in exclusion))) return;
  config.setGlobalPrefixOptions({ ...options, exclude: [...theirs, ...ours] });
  // The middleware's list. Wildcards now cover these paths, and middleware for a named path keeps its prefix.
  theirs.push(...ours.map((exclusion) => ({ ...exclusion, pathRegex: MATCHES_NOTHING })));
}

function hasOptions(config: ApplicationConfig): boolean {
  return typeof config.getGlobalPrefixOptions === 'function' && typeof config.setGlobalPrefixOptions === 'function';
}

function expectExclusions(holds: boolean): boolean {
  return expectPrivateMember(holds, "Nest's list of prefix exclusions", 'the endpoints move below the global prefix');
}
