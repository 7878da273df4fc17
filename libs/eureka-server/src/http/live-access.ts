import { type Live, type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import type { Environment } from 'nest-cloud-kubernetes/environment';
import type { ServerSettings } from '../settings.js';
import { Access } from './access.js';

/** The rules of access, said at boot and kept current, so that a rotated password needs no restart. */
export function liveAccess(settings: Live<ServerSettings>, environment: Environment, log: Log): () => Access {
  const read = (): Access => {
    const { username, password, open } = settings.value.security;
    return new Access({
      username: username ?? environment.get('nest.security.user.name'),
      password: password ?? environment.get('nest.security.user.password'),
      open,
    });
  };
  const tell = (): void => log[access.isOpen ? 'warn' : 'log'](access.description);
  let access = read();
  tell();
  environment.changes.subscribe(() => {
    const before = access.description;
    try {
      access = read();
    } catch (error) {
      log.error(`The earlier credentials stay: ${messageOf(error)}`);
    }
    if (access.description !== before) tell();
  });
  return () => access;
}
