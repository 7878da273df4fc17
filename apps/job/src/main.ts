import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module.js';
import { Batch } from './batch.js';

// No `process.exit` is needed: the process ends with its work, and a failure ends it with exit code 1.
const app = await NestFactory.createApplicationContext(AppModule);
try {
  await app.get(Batch).run();
} finally {
  await app.close();
}
