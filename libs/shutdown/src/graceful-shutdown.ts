import { type Abstract, type INestApplicationContext, Logger } from '@nestjs/common';
import { DiscoveryService, HttpAdapterHost, ModuleRef, ModulesContainer } from '@nestjs/core';
import {
  Availability,
  Contributions,
  type Duration,
  type GracefulShutdown,
  type Log,
} from 'nest-cloud-kubernetes/core/internal';
import { BootEnvironment, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { initStateOf, observeNestHandlers, ShutdownHandle, transportsOf } from 'nest-cloud-kubernetes/runtime/internal';
import type { Drain } from './drain.js';
import { ownSignals } from './own-signals.js';
import { haltBoot, hookDrains, observeClients, observeProviders, type Provider } from './providers.js';
import { bullMqDrains } from './pulled/bullmq.js';
import { observeSchedules } from './pulled/schedules.js';
import { WebServers } from './pushed/web-servers.js';
import { lifecycleSettings } from './settings.js';
import { runShutdown, type ShutdownPlan } from './shutdown-sequence.js';
import { TransportDrain } from './transport-drain.js';
import type { NestTransport } from './transport.js';

/** Kubernetes sends SIGTERM while it is still telling proxies and callers that the pod is leaving. */
export const DELAY_IN_A_POD_MS = 5000;

export interface ShutdownOptions {
  /** How long to keep serving after the signal: `nest.lifecycle.drain-delay`. */
  readonly delay?: Duration;
  /** How long running work may then take: `nest.lifecycle.timeout-per-shutdown-phase`. */
  readonly timeout?: Duration;
  /** A shorter `timeout` for event streams that answer a GET: `nest.lifecycle.event-stream-timeout`. */
  readonly eventStreamTimeout?: Duration;
}

/** For apps that import none of the modules, and so have no provider to keep it. */
const handles = new WeakMap<ModulesContainer, ShutdownHandle>();

/** Makes SIGTERM and SIGINT drain the app, close it and exit with 0. Call it before `listen`. It needs no module. */
export function enableGracefulShutdown(app: INestApplicationContext, options: ShutdownOptions = {}): GracefulShutdown {
  const modules = app.get(ModulesContainer);
  const handle = handles.get(modules) ?? find(app, ShutdownHandle) ?? new ShutdownHandle();
  if (handle.enabled) return handle;
  handles.set(modules, handle);

  const logger = new Logger('Shutdown');
  const log = find(app, LayeredEnvironment)?.redacting(logger) ?? logger;
  const begin = observe(app, handle, options, log);
  let running: Promise<void> | undefined;
  const shutDown = (signal?: string): Promise<void> => (running ??= runShutdown(begin(signal)));
  handle.enable(shutDown);
  ownSignals(app, shutDown, log);
  return handle;
}

/**
 * Starts to watch the app's work, and checks the options now. The result marks the app as draining, and makes the plan
 * from the settings and the providers of that moment.
 */
function observe(
  app: INestApplicationContext,
  handle: ShutdownHandle,
  options: ShutdownOptions,
  log: Log,
): (signal?: string) => ShutdownPlan {
  const boot = find(app, BootEnvironment) ?? new BootEnvironment(log);
  const { delay: drainDelay, timeout: timeoutPerShutdownPhase, eventStreamTimeout } = options;
  const given = { drainDelay, timeoutPerShutdownPhase, eventStreamTimeout };
  const settings = find(app, LayeredEnvironment)?.bind(lifecycleSettings, given) ?? {
    value: boot.bind(lifecycleSettings, given),
  };

  const { work } = handle;
  const host = app.get(HttpAdapterHost);
  const isInitialized = initStateOf(app);
  const providersAtBoot = providersOf(app);
  observeNestHandlers(app);
  observeProviders(providersAtBoot, work);
  observeSchedules(providersAtBoot, handle);
  const web = new WebServers(app, host, handle);
  const transports: TransportDrain[] = [];
  transportsOf<NestTransport>(app.get(ModulesContainer)).subscribe((transport) =>
    transports.push(new TransportDrain(transport, handle)),
  );

  return (signal) => {
    const providers = providersOf(app);
    const servers: Drain[] = [...web.drains, ...transports];
    const isBooting = !isInitialized() || (!host.httpAdapter && transports.some(({ started }) => !started));
    if (isBooting) haltBoot(providers);
    find(app, Availability)?.enter('draining');
    observeClients(providers, work);
    handle.abort();

    const hooks = find(app, Contributions)?.drainHooks ?? [];
    // An app that has only been initialized may be behind a server of its own.
    const isCalled = servers.some(({ listening }) => listening) || (Boolean(host.httpAdapter) && !isBooting);
    const delayMs = settings.value.drainDelay ?? (boot.onKubernetes && isCalled ? DELAY_IN_A_POD_MS : 0);
    return {
      delayMs: isBooting && !isCalled ? 0 : Math.max(delayMs, ...hooks.map((hook) => hook.delayMs ?? 0)),
      timeoutMs: settings.value.timeoutPerShutdownPhase,
      eventStreamTimeoutMs: settings.value.eventStreamTimeout,
      drains: [...servers, ...bullMqDrains(providers, work), ...hookDrains(providers, hooks)],
      work,
      log,
      close: () => (app as { close(signal?: string): Promise<void> }).close(signal),
    };
  };
}

/** Each once, although it may be provided under several tokens. */
function providersOf(app: INestApplicationContext): Provider[] {
  const discovery = new DiscoveryService(app.get(ModulesContainer));
  const providers = new Map<object, Provider>();
  for (const wrapper of [...discovery.getProviders(), ...discovery.getControllers()]) {
    const instance: unknown = wrapper.instance;
    if (typeof instance !== 'object' || instance === null) continue;
    providers.set(instance, { instance, isSingleton: wrapper.isDependencyTreeStatic() && !wrapper.isTransient });
  }
  return [...providers.values()];
}

/** Through `ModuleRef`, because `app.get` ends the process when it finds nothing. */
function find<T>(app: INestApplicationContext, token: Abstract<T>): T | undefined {
  try {
    return app.get(ModuleRef).get<T>(token, { strict: false });
  } catch {
    return undefined;
  }
}
