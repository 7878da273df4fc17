import { parseKey } from '../properties/key.js';
import { property, type PropertySource } from '../properties/property.js';

/** The `--key=value` arguments before any lone `--`. The rest belong to the app. */
export function argumentSource(args: readonly string[]): PropertySource {
  const end = args.indexOf('--');
  const properties = args.slice(0, end === -1 ? undefined : end).flatMap((argument) => {
    const [, key, value = ''] = /^--(\w[^=]*)=(.*)$/s.exec(argument) ?? [];
    return key === undefined ? [] : [property(parseKey(key), value)];
  });
  return { name: 'arguments', properties };
}
