import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { ClientSettings } from '../settings.js';

/** Reads the certificates at boot, so that a bad one stops it. Throws `EUREKA_TLS_INVALID`. */
export function secureContextOf(tls: ClientSettings['tls']): SecureContext | undefined {
  const { enabled, trustStore, keyStore, keyStorePassword, keyPassword } = tls;
  if (!enabled || (!trustStore && !keyStore)) return undefined;
  try {
    const ca = readStore(trustStore);
    if (ca && !isPem(ca)) throw new Error('the trust store is not PEM; export it with "openssl pkcs12 -nokeys"');
    const identity = readStore(keyStore);
    const keys = identity && isPem(identity) ? { cert: identity, key: identity } : { pfx: identity };
    return createSecureContext({ ca, ...keys, passphrase: keyStorePassword ?? keyPassword });
  } catch (cause) {
    throw new NestCloudError('EUREKA_TLS_INVALID', `Cannot use eureka.client.tls: ${messageOf(cause)}.`, { cause });
  }
}

/** Spring names files as resources, with `file:`. */
function readStore(location: string | undefined): Buffer | undefined {
  return location ? readFileSync(location.replace(/^file:(\/\/)?/, '')) : undefined;
}

function isPem(store: Buffer): boolean {
  return store.includes('-----BEGIN ');
}
