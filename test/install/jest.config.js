import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['test/install'],
  testPathIgnorePatterns: ['/app/'],
  testTimeout: 600_000,
  maxWorkers: '50%',
  verbose: true,
};
