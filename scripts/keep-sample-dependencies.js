// For the Dockerfile. The library leaves Nest and a validator to its users, so here they are development dependencies.
// This makes the ones that the samples run on ordinary dependencies, for `npm prune --omit=dev` to keep.
import { readFileSync, writeFileSync } from 'node:fs';

const NEEDED_BY_SAMPLES = [
  '@nestjs/bullmq',
  '@nestjs/common',
  '@nestjs/core',
  '@nestjs/platform-express',
  '@nestjs/platform-ws',
  '@nestjs/schedule',
  '@nestjs/swagger',
  '@nestjs/terminus',
  '@nestjs/websockets',
  'bullmq',
  'ioredis',
  'reflect-metadata',
  'rxjs',
  'zod',
];

const { name, version, dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
for (const needed of NEEDED_BY_SAMPLES) dependencies[needed] = devDependencies[needed];
writeFileSync('package.json', JSON.stringify({ name, version, dependencies }));
