import { Controller, Get, type INestApplication, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { HealthModule, type HealthOptions, ManagementServer } from 'nest-cloud-kubernetes/health';
import { Agent, request } from 'undici';
import { afterTest, moduleOf, type ProcessInput, recordingLogger, useProcess } from './app.js';

export const ADAPTERS = ['express', 'fastify'] as const;
export const ACTUATOR = { accept: 'application/vnd.spring-boot.actuator.v3+json' };
/** A management port on loopback. */
export const OWN_PORT = { server: { port: 0, address: '127.0.0.1' } };

@Controller()
export class HelloController {
  @Get('hello')
  hello() {
    return 'hello';
  }
}

export interface WebAppInput extends ProcessInput, ModuleMetadata {
  adapter?: (typeof ADAPTERS)[number] | FastifyAdapter;
  /** `false` leaves HealthModule out. */
  health?: HealthOptions | false;
  httpsOptions?: { cert: string; key: string };
  prepare?: (app: INestApplication) => unknown;
}

/** An HTTP app that is not listening yet, closed when the test ends. */
export async function createWebApp({
  adapter = 'express',
  health,
  httpsOptions,
  prepare,
  env,
  args,
  files,
  ...metadata
}: WebAppInput = {}) {
  useProcess({ env, args, files });
  const logs: string[] = [];
  const imports = [...(health === false ? [] : [HealthModule.forRoot(health)]), ...(metadata.imports ?? [])];
  const adapters = { express: () => new ExpressAdapter(), fastify: () => new FastifyAdapter() };
  const app = await NestFactory.create(
    moduleOf({ controllers: [HelloController], ...metadata, imports }),
    typeof adapter === 'string' ? adapters[adapter]() : adapter,
    { logger: recordingLogger(logs), abortOnError: false, httpsOptions },
  );
  afterTest(() => app.close());
  await prepare?.(app);
  return { app, logs };
}

/** A listening HTTP app, with a client for each of its ports. */
export async function startWebApp(input: WebAppInput = {}) {
  const { app, logs } = await createWebApp(input);
  await app.listen(0, '127.0.0.1');
  const { port } = app.getHttpServer().address();
  const managementPort = input.health === false ? undefined : app.get(ManagementServer).port;
  return { app, logs, port, managementPort, web: clientOf(port), management: clientOf(managementPort) };
}

export function clientOf(port: number | undefined) {
  const dispatcher = new Agent();
  afterTest(() => dispatcher.destroy());
  return async (path: string, headers: Record<string, string> = {}, method = 'GET') => {
    if (port === undefined) throw new Error('The app has no such port.');
    const response = await request(`http://127.0.0.1:${port}${path}`, { dispatcher, headers, method });
    const text = await response.body.text();
    const isJson = text !== '' && String(response.headers['content-type']).includes('json');
    return { status: response.statusCode, headers: response.headers, text, body: isJson ? JSON.parse(text) : text };
  };
}

/** A promise that the test settles. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  const opened = new Promise<T>((resolve) => (open = resolve));
  return { open, opened };
}

export function exposing(...include: string[]) {
  return { endpoints: { web: { exposure: { include } } } };
}
