import { availableParallelism } from 'node:os';

export default {
  roots: ['libs', 'scripts', 'test'],
  testMatch: ['**/*.spec.ts'],
  // These folders have commands of their own.
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/test/(brokers|cluster|install|nest-11|soak)/'],
  reporters: ['default', '<rootDir>/test/support/skip-reporter.js'],
  testTimeout: 30_000,
  // Jest's own choice on two cores is one worker, which idles whenever its test waits for a process or a timer.
  maxWorkers: Math.min(availableParallelism() + 2, 8),
  // A worker on a busy machine can take more than jest's 500 ms to exit, which is then reported as a leak.
  workerGracefulExitTimeout: 5000,
  testSequencer: '<rootDir>/test/support/sequencer.js',
  testEnvironment: '<rootDir>/test/support/environment.js',
  setupFiles: ['<rootDir>/test/support/isolate.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['ts-jest', { useESM: true }] },
  moduleNameMapper: {
    // Fastify's middleware plugin require()s an ESM-only release, which jest cannot do before Node 24.
    '^path-to-regexp$': '<rootDir>/node_modules/path-to-regexp',
    '^nest-cloud-kubernetes$': '<rootDir>/libs/index.ts',
    '^nest-cloud-kubernetes/(.*)/internal$': '<rootDir>/libs/$1/src/internal.ts',
    '^nest-cloud-kubernetes/(.*)$': '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
};
