import base from '../../jest.config.js';

// The tests of all that stands on Nest's private members, run again with Nest 11 in place of Nest 12.
export default {
  ...base,
  rootDir: '../..',
  roots: ['libs/runtime', 'libs/config/test/nest', 'libs/shutdown', 'libs/health', 'libs/management'],
  // Terminus 11 has no attempts.
  testNamePattern: '^(?!.*attempts work unchanged)',
  moduleNameMapper: { '^@nestjs/(.*)$': '<rootDir>/test/nest-11/node_modules/@nestjs/$1', ...base.moduleNameMapper },
};
