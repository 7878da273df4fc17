import type { AddressInfo } from 'node:net';
import type { INestApplication, ModuleMetadata } from '@nestjs/common';
import { type AbstractHttpAdapter, NestFactory } from '@nestjs/core';
import { EurekaServerModule, type EurekaServerOptions } from 'nest-cloud-kubernetes/eureka-server';
import { Agent, type Dispatcher, request } from 'undici';
import { afterTest, moduleOf, recordingLogger } from './app.js';

export interface ServeOptions extends ModuleMetadata {
  port?: number;
  host?: string;
  adapter?: AbstractHttpAdapter;
  httpsOptions?: object;
  beforeListen?: (app: INestApplication) => unknown;
}

/** A Nest app on loopback, until the test ends. */
export async function serve({
  port = 0,
  host = '127.0.0.1',
  adapter,
  httpsOptions,
  beforeListen,
  ...metadata
}: ServeOptions) {
  const logger = recordingLogger();
  const options = { logger, abortOnError: false, httpsOptions };
  const module = moduleOf(metadata);
  const app = await (adapter ? NestFactory.create(module, adapter, options) : NestFactory.create(module, options));
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= app.close());
  afterTest(close);
  await beforeListen?.(app);
  await app.listen(port, host);
  return { app, close, logs: logger.lines, port: (app.getHttpServer().address() as AddressInfo).port };
}

export async function startRegistry(options: EurekaServerOptions = {}, { imports = [], ...rest }: ServeOptions = {}) {
  const served = await serve({ imports: [EurekaServerModule.forRoot(options), ...imports], ...rest });
  return { ...served, ...eurekaAt(`http://127.0.0.1:${served.port}/eureka/`) };
}

/** An instance as a client sends it. */
export function instance(app: string, id: string, fields: object = {}) {
  return {
    instanceId: id,
    hostName: '127.0.0.1',
    app,
    ipAddr: '127.0.0.1',
    port: { $: 8080, '@enabled': 'true' },
    vipAddress: app.toLowerCase(),
    dataCenterInfo: { '@class': 'com.netflix.appinfo.InstanceInfo$DefaultDataCenterInfo', name: 'MyOwn' },
    ...fields,
  };
}

/** Calls a registry with no code of the package's own. */
export function eurekaAt(url: string, commonHeaders: Record<string, string> = {}) {
  const dispatcher = new Agent();
  afterTest(() => dispatcher.destroy());

  async function call(method: Dispatcher.HttpMethod, path: string, body?: string | Buffer, headers: object = {}) {
    const json = { accept: 'application/json', 'content-type': 'application/json' };
    const all = { ...json, ...commonHeaders, ...headers };
    const answer = await request(new URL(path, url), { dispatcher, method, body, headers: all });
    const bytes = Buffer.from(await answer.body.arrayBuffer());
    return { status: answer.statusCode, headers: answer.headers, bytes, text: bytes.toString() };
  }

  async function json(path: string, headers?: object) {
    const { status, text } = await call('GET', path, undefined, headers);
    if (status !== 200) throw new Error(`GET ${path} gave ${status}: ${text}`);
    return JSON.parse(text);
  }

  const instances = async (path = 'apps'): Promise<any[]> =>
    (await json(path)).applications.application.flatMap((application: any) => application.instance);

  return {
    url,
    call,
    json,
    instances,
    status: async (method: Dispatcher.HttpMethod, path: string) => (await call(method, path)).status,
    ids: async (path?: string) => (await instances(path)).map(({ instanceId }) => instanceId as string),
    register: (app: string, id: string, fields?: object) =>
      call('POST', `apps/${app}`, JSON.stringify({ instance: instance(app, id, fields) })),
    batch: async (replicationList: unknown[]): Promise<any[]> =>
      JSON.parse((await call('POST', 'peerreplication/batch/', JSON.stringify({ replicationList }))).text).responseList,
  };
}
