import { Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { WsAdapter } from '@nestjs/platform-ws';
import { enableGracefulShutdown, Environment } from 'nest-cloud-kubernetes';
import { AppModule } from './app.module.js';

const app = await NestFactory.create(AppModule);
app.useWebSocketAdapter(new WsAdapter(app));
// The only line about shutting down. It covers the route, the gateway, the queue's worker and the cron job.
enableGracefulShutdown(app);

const environment = app.get(Environment);
await app.listen(environment.get('server.port') ?? 8080, environment.get('server.address') ?? '0.0.0.0');
Logger.log(`Listening on ${await app.getUrl()}`, 'Main');
