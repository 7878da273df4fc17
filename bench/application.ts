import { type INestApplicationContext, Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';

/** A quiet application of these modules, without an HTTP server. */
export function applicationOf(...imports: NonNullable<ModuleMetadata['imports']>): Promise<INestApplicationContext> {
  class BenchModule {}
  Module({ imports })(BenchModule);
  return NestFactory.createApplicationContext(BenchModule, { logger: ['error'], abortOnError: false });
}
