import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Type } from '@nestjs/common';
import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';

/** Imports `FILE` or `FILE#EXPORT`. Without a name it takes `AppModule`, the default export, or the only one. */
export async function importRootModule(reference: string): Promise<Type> {
  const [, file = '', name] = /^(.*?)(?:#([\w$]+))?$/s.exec(reference) ?? [];
  if (/^main\.[cm]?js$/.test(basename(file)))
    throw unreadableApp(`Importing ${file} would start the app. Name its root module's file, such as app.module.js.`);
  const loaded = (await import(pathToFileURL(file).href).catch((error: unknown) => {
    throw unreadableApp(`Cannot load ${file}: ${messageOf(error)}. Build the app, and name the compiled file.`);
  })) as Record<string, unknown>;

  // A CommonJS file's exports are all under `default`.
  const exported = { ...loaded, ...(typeof loaded.default === 'object' && loaded.default) };
  const classes = new Map(Object.entries(exported).filter(([, value]) => typeof value === 'function'));
  const only = classes.size === 1 ? [...classes.values()][0] : undefined;
  const root = name ? classes.get(name) : (classes.get('AppModule') ?? classes.get('default') ?? only);
  if (root) return root as Type;
  const choices = [...classes.keys()].join(', ') || 'no class';
  throw unreadableApp(`${file} exports ${choices}. Name the root module as --app FILE#EXPORT.`);
}

export function unreadableApp(message: string): NestCloudError {
  return new NestCloudError('APP_UNREADABLE', message);
}
