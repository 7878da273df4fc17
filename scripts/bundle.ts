import { copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, posix, relative, sep } from 'node:path';
import { type Plugin, type PreRenderedChunk, rolldown } from 'rolldown';

// Joins what tsc has compiled into the files that are published. Node spends longer on finding and opening hundreds
// of small modules than on running them.
const DIST = join(import.meta.dirname, '..');
const COMPILED = join(DIST, 'libs');
const ENTRY = /^(index|[^/]+\/src\/(index|internal|main))\.js$/;
const OWN_SUBPATH = /^nest-cloud-kubernetes\/([^/]+)(?:\/(internal))?$/;

const FORMATS = [
  { folder: 'esm', format: 'esm' },
  // Node always gets the ES modules, by `require` too (the `module-sync` condition), so a process never holds two
  // copies of a provider's token. This one is for jest in a CommonJS app, which cannot load ES modules at all.
  { folder: 'commonjs', format: 'cjs' },
] as const;

const ownFilesOnly: Plugin = {
  name: 'own-files-only',
  resolveId(specifier) {
    const [, lib, entry = 'index'] = OWN_SUBPATH.exec(specifier) ?? [];
    if (lib) return join(COMPILED, lib, 'src', `${entry}.js`);
    return specifier.startsWith('.') || isAbsolute(specifier) ? null : { id: specifier, external: true };
  },
};

/** Under its lib, so that a stack trace says where it comes from. */
function chunkPath({ name, moduleIds }: PreRenderedChunk): string {
  const [lib = ''] = moduleIds.filter(isAbsolute).map((id) => relative(COMPILED, id).split(sep)[0]);
  return posix.join(lib, `${name === 'src' ? lib : name}.chunk.js`);
}

const files = readdirSync(COMPILED, { recursive: true, encoding: 'utf8' }).map((file) => file.replaceAll(sep, '/'));
const entries = files.filter((file) => ENTRY.test(file));
const bundle = await rolldown({
  input: Object.fromEntries(entries.map((file) => [file.replace(/\.js$/, ''), join(COMPILED, file)])),
  cwd: COMPILED,
  platform: 'node',
  plugins: [ownFilesOnly],
});

for (const { folder, format } of FORMATS) {
  const dir = join(DIST, folder);
  rmSync(dir, { recursive: true, force: true });
  await bundle.write({
    dir,
    format,
    chunkFileNames: chunkPath,
    // Nest names classes in its logs and errors.
    keepNames: true,
    minifyInternalExports: false,
    dynamicImportInCjs: false,
    comments: false,
  });
  if (format === 'cjs') writeFileSync(join(dir, 'package.json'), '{ "type": "commonjs" }\n');
  for (const declarations of files.filter((file) => file.endsWith('.d.ts'))) {
    const target = join(dir, declarations);
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(join(COMPILED, declarations), target);
  }
}
await bundle.close();
