import { beforeEach } from '@jest/globals';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { apiServerContract } from '../../../test/contract/api-server-contract.js';
import { afterTest } from '../../../test/support/app.js';
import { useFastClock } from '../../../test/support/clock.js';

let api: EmbeddedApiServer;
beforeEach(async () => {
  useFastClock();
  api = await EmbeddedApiServer.start({ tls: true, token: 'secret', namespace: 'shop' });
  afterTest(() => api.close());
});

apiServerContract({
  admin: async () => api.options.client,
  restricted: async (rules) => {
    api.faults.allow(rules.map((rule) => ({ ...rule, namespace: api.namespace })));
    return api.options.client;
  },
});
