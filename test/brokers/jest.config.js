import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/brokers'],
  testPathIgnorePatterns: [],
  testTimeout: 120_000,
  // Each file runs a broker and several apps.
  maxWorkers: 1,
};
