import type { Provider, Type } from '@nestjs/common';
import { type ModulesContainer, NestContainer } from '@nestjs/core';
import { expectPrivateMember } from './private-member.js';

export type Rewrite = (provider: Provider, modules: ModulesContainer) => Provider;

const rewrites = new Map<unknown, Rewrite>();

/**
 * Passes each provider of every import of `host` through `rewrite`, as Nest adds it to an app. `ConfigModule.forFeature`
 * is called in the app's own files, before any of ours, and its factory injects nothing: there is no other way to make
 * it wait for the ConfigMaps.
 */
export function rewriteProvidersOf(host: Type, rewrite: Rewrite): void {
  const isInstalled = rewrites.size > 0;
  rewrites.set(host, rewrite);
  if (isInstalled) return;
  const addProvider = Reflect.get(NestContainer.prototype, 'addProvider') as NestContainer['addProvider'] | undefined;
  const holds = typeof addProvider === 'function';
  if (!expectPrivateMember(holds, "Nest's NestContainer.addProvider", '@nestjs/config sees no ConfigMap')) return;
  NestContainer.prototype.addProvider = function (this: NestContainer, provider, token, ...rest) {
    const modules = this.getModules();
    const rewritten = rewrites.get(modules.get(token)?.metatype)?.(provider, modules) ?? provider;
    return addProvider!.call(this, rewritten, token, ...rest);
  };
}
