import { writeFileSync } from 'node:fs';

import { NestFactory } from '@nestjs/core';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { AppModule } from './app.module.js';

// Writes the contract from which `npm run sample-client` makes the consumer's client.

// A preview builds no provider, so nothing connects anywhere.
const app = await NestFactory.create(AppModule, { preview: true, logger: ['error'] });
const about = new DocumentBuilder().setTitle('The provider sample').build();
writeFileSync(
  process.argv[2] ?? 'openapi.json',
  JSON.stringify(SwaggerModule.createDocument(app, about, { include: [AppModule] })),
);
