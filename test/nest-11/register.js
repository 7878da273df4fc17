// `node --import` this, and the program runs on Nest 11.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

export function resolve(specifier, context, next) {
  return next(specifier, specifier.startsWith('@nestjs/') ? { ...context, parentURL: import.meta.url } : context);
}
