import { join } from 'node:path';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest, folderWith } from './app.js';

/** An embedded API server that closes when the test ends. */
export async function startApi(options?: Parameters<typeof EmbeddedApiServer.start>[0]) {
  const api = await EmbeddedApiServer.start(options);
  afterTest(() => api.close());
  return api;
}

/** The variables and the service account's files of a pod in the cluster of `api`, which must serve TLS. */
export function asPodOf(api: EmbeddedApiServer, token = 'token') {
  const folder = folderWith({ token, 'ca.crt': api.ca ?? '', namespace: api.namespace });
  const env = {
    KUBECONFIG: '',
    KUBERNETES_SERVICE_HOST: new URL(api.url).hostname.replace(/[[\]]/g, ''),
    KUBERNETES_SERVICE_PORT: String(api.port),
    NEST_CLOUD_KUBERNETES_CLIENT_SERVICEACCOUNTPATH: folder,
  };
  return { env, tokenFile: join(folder, 'token') };
}
