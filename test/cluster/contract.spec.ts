import { apiServerContract } from '../contract/api-server-contract.js';
import { describeCluster, useNamespace } from './support/harness.js';

describeCluster("the embedded API server's contract, on the real one", () => {
  const namespace = useNamespace();

  apiServerContract({
    admin: async () => (await namespace.admin()).options.client,
    restricted: async (rules) => (await namespace.serviceAccount('default', rules)).options.client,
  });
});
