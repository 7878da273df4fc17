import { type Abstract, type INestApplicationContext, Logger } from '@nestjs/common';
import { HttpAdapterHost, ModuleRef, ModulesContainer } from '@nestjs/core';
import { Availability, Contributions, type Duration, type Log } from 'nest-cloud-kubernetes/core/internal';
import { forEachHttpServer, transportsOf } from 'nest-cloud-kubernetes/runtime/internal';
import { BootEnvironment, LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import { lifecycleSettings } from './settings.js';
import type { Drain } from './drain.js';
import { HttpDrain } from './http-drain.js';
import { ownSignals } from './own-signals.js';
import { runShutdown, type ShutdownPlan } from './shutdown-sequence.js';
import { type DrainableTransport, TransportDrain } from './transport-drain.js';

/** Kubernetes sends SIGTERM while it is still telling proxies and callers that the pod is leaving. */
const DELAY_IN_A_POD_MS = 5000;

export interface ShutdownOptions {
  /** How long to keep serving after the signal: `nest.lifecycle.drain-delay`. */
  readonly delay?: Duration;
  /** How long running requests may then take: `nest.lifecycle.timeout-per-shutdown-phase`. */
  readonly timeout?: Duration;
  /** A shorter `timeout` for event streams that answer a GET: `nest.lifecycle.event-stream-timeout`. */
  readonly eventStreamTimeout?: Duration;
}

export interface GracefulShutdown {
  /** Drains and closes the app as a signal would, but leaves the process running. */
  shutDown(): Promise<void>;
}

const enabled = new WeakMap<ModulesContainer, GracefulShutdown>();

/** Makes SIGTERM and SIGINT drain the app, close it and exit with 0. Call it before `listen`. It needs no module. */
export function enableGracefulShutdown(app: INestApplicationContext, options: ShutdownOptions = {}): GracefulShutdown {
  const modules = app.get(ModulesContainer);
  const known = enabled.get(modules);
  if (known) return known;

  const logger = new Logger('Shutdown');
  const log = find(app, LayeredEnvironment)?.redacting(logger) ?? logger;
  const planFor = planner(app, options, log);
  let running: Promise<void> | undefined;
  const shutDown = (signal?: string): Promise<void> => (running ??= runShutdown(planFor(signal), log));
  ownSignals(app, shutDown, log);
  const handle = { shutDown: () => shutDown() };
  enabled.set(modules, handle);
  return handle;
}

/** Starts to watch the app's servers and checks the options now. The plan is made later, from the settings of that moment. */
function planner(app: INestApplicationContext, options: ShutdownOptions, log: Log): (signal?: string) => ShutdownPlan {
  const boot = find(app, BootEnvironment) ?? new BootEnvironment(log);
  const { delay: drainDelay, timeout: timeoutPerShutdownPhase, eventStreamTimeout } = options;
  const given = { drainDelay, timeoutPerShutdownPhase, eventStreamTimeout };
  const settings = find(app, LayeredEnvironment)?.bind(lifecycleSettings, given) ?? {
    value: boot.bind(lifecycleSettings, given),
  };

  const drains: Drain[] = [];
  forEachHttpServer(app.get(HttpAdapterHost), (server) => drains.push(new HttpDrain(server)));
  transportsOf<DrainableTransport>(app.get(ModulesContainer)).subscribe((transport) =>
    drains.push(new TransportDrain(transport)),
  );

  return (signal) => ({
    delayMs: settings.value.drainDelay ?? (boot.onKubernetes && drains.length > 0 ? DELAY_IN_A_POD_MS : 0),
    timeoutMs: settings.value.timeoutPerShutdownPhase,
    eventStreamTimeoutMs: settings.value.eventStreamTimeout,
    availability: find(app, Availability),
    hooks: find(app, Contributions)?.drainHooks ?? [],
    drains,
    close: () => (app as { close(signal?: string): Promise<void> }).close(signal),
  });
}

/** Through `ModuleRef`, because `app.get` ends the process when it finds nothing. */
function find<T>(app: INestApplicationContext, token: Abstract<T>): T | undefined {
  try {
    return app.get(ModuleRef).get<T>(token, { strict: false });
  } catch {
    return undefined;
  }
}
