import { type Endpoint, json } from '../exchange.js';
import type { Subject } from '../subject.js';

export interface Identity {
  readonly name: string | undefined;
  readonly version: string | undefined;
}

export function infoEndpoint(subject: Subject): Endpoint {
  return { method: 'GET', answer: ({ side }) => json(side === 'app' ? identityOf(subject) : infoOf(subject)) };
}

export function identityOf({ environment }: Subject): Identity {
  const read = (key: string): string | undefined =>
    environment.origin(key)?.secret ? undefined : environment.get(key);
  return { name: read('nest.application.name'), version: read('nest.application.version') };
}

function infoOf(subject: Subject): object {
  return {
    ...identityOf(subject),
    profiles: subject.environment.profiles,
    kubernetes: subject.settings.info.kubernetes.enabled ? { ...subject.podDetails(), labels: undefined } : undefined,
    leaderElection: subject.contributions.election?.(),
  };
}
