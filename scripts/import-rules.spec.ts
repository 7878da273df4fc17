import { expect, test } from '@jest/globals';
import { importProblems } from './import-rules.js';

test.each([
  ['http/src/a.ts', "export * from 'nest-cloud-kubernetes/core/internal'"],
  ['health/src/a.ts', "import 'nest-cloud-kubernetes/pages'"],
  ['cli/src/a.ts', "import 'nest-cloud-kubernetes/leader'"],
  ['core/src/time/a.ts', "import '../errors.js'"],
  ['core/src/a.module.ts', "import '@nestjs/common'"],
  ['core/src/a.ts', "import type { Type } from '@nestjs/common'; export let a: Type"],
])('%s may say %s', (path, source) => {
  expect(importProblems(`libs/${path}`, source)).toEqual([]);
});

test.each([
  ['loadbalancer/src/a.ts', "import type { Pod } from 'nest-cloud-kubernetes/kubernetes'", 'may not import'],
  ['core/src/a.ts', "await import('nest-cloud-kubernetes/environment')", 'may not import'],
  ['health/src/a.ts', "import 'nest-cloud-kubernetes/config'", 'may not import'],
  ['http/src/a.ts', "import 'nest-cloud-kubernetes'", 'may not import'],
  ['http/src/a.ts', "import '../../core/src/index.js'", 'leaves the lib'],
  ['core/src/a.ts', "import { Logger } from '@nestjs/common'; new Logger()", 'only modules'],
  ['new/src/a.ts', '', 'add the lib'],
])('%s may not say %s', (path, source, problem) => {
  expect(importProblems(`libs/${path}`, source)).toEqual([expect.stringContaining(problem)]);
});
