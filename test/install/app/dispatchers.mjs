// The balancer between copies of undici: Node's own, the package's, and the app's, which an argument may name.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRequire } from 'node:module';

// As a CommonJS app loads them, which leaves Node's `fetch` untouched until after the boot.
const require = createRequire(import.meta.url);
const { createServer } = require('node:http');
const { Module } = require('@nestjs/common');
const { NestFactory } = require('@nestjs/core');
const { DiscoveryModule, LoadBalancer, LoadBalancerModule } = require('nest-cloud-kubernetes');

const server = createServer((request, response) => request.pipe(response)).listen(0, '127.0.0.1');
await once(server, 'listening');
const outside = `http://127.0.0.1:${server.address().port}`;
class AppModule {}
Module({ imports: [DiscoveryModule.forRoot({ instances: { shop: [outside] } }), LoadBalancerModule.forRoot()] })(
  AppModule,
);
const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error'] });
const balancer = app.get(LoadBalancer);

const POST = { method: 'POST', body: 'order', headers: { 'Content-Length': '5' } };
const fetches = async (fetcher, url) => assert.equal(await (await fetcher(url, POST)).text(), 'order');
const requests = async (answer) => assert.equal(await (await answer).body.text(), 'order');

// Loading undici 8 replaces Node's dispatcher, in any program.
if (!process.argv[2]) await fetches(fetch, outside);
const undici = require(process.argv[2] ?? 'undici');
const composed = balancer.dispatcher.compose(undici.interceptors.redirect());
for (const url of ['http://shop', outside]) {
  await fetches(balancer.fetch, url);
  await requests(balancer.request(url, POST));
  for (const dispatcher of [balancer.dispatcher, composed])
    await requests(undici.request(url, { ...POST, dispatcher }));
}
for (const global of [balancer.dispatcher, new undici.RetryAgent(balancer.dispatcher)]) {
  undici.setGlobalDispatcher(global);
  for (const url of ['http://shop', outside]) {
    await fetches(fetch, url);
    await requests(undici.request(url, POST));
    await requests(balancer.request(url, POST));
  }
}
await app.close();
server.close().closeAllConnections();
console.log('Everything worked.');
