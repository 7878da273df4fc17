import { afterEach, beforeEach } from '@jest/globals';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { apiServerContract } from '../../../test/contract/api-server-contract.js';

let api: EmbeddedApiServer;
beforeEach(async () => {
  api = await EmbeddedApiServer.start({ tls: true, token: 'secret', namespace: 'shop' });
});
afterEach(() => api.close());

apiServerContract({
  admin: async () => api.options.client,
  restricted: async (rules) => {
    api.faults.allow(rules.map((rule) => ({ ...rule, namespace: api.namespace })));
    return api.options.client;
  },
});
