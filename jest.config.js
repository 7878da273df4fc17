export default {
  roots: ['libs', 'scripts', 'test'],
  testMatch: ['**/*.spec.ts'],
  testPathIgnorePatterns: ['<rootDir>/test/cluster/', '<rootDir>/test/install/', '<rootDir>/test/soak/'],
  reporters: ['default', '<rootDir>/test/support/skip-reporter.js'],
  testTimeout: 30_000,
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
