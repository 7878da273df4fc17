import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/cluster'],
  testPathIgnorePatterns: [],
  testTimeout: 300_000,
  // The files share one cluster, and some stop its API server.
  maxWorkers: 1,
};
