// Writes each dashboard's browser code, bundled, into the `script.ts` beside it. As a string it passes unchanged through
// whatever bundles, minifies or instruments the server's code. Plain JavaScript, since the compiler needs its output.
import { realpathSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export const DASHBOARDS = ['management', 'eureka-server'].map((lib) => ({
  entry: pathOf(`../${lib}/src/dashboard/browser/main.ts`),
  target: pathOf(`../${lib}/src/dashboard/script.ts`),
}));

/** One script that runs `entry` in a browser. */
export async function bundleScript(entry) {
  const { output } = await build({
    input: entry,
    tsconfig: pathOf('../../tsconfig.json'),
    // Leaves out the server's half of this lib.
    external: /^node:/,
    treeshake: { moduleSideEffects: false },
    output: { minify: true },
    write: false,
  });
  const [{ code, imports }] = output;
  if (imports.length > 0) throw new Error(`${entry} needs ${imports.join(', ')}, which a browser lacks.`);
  return code;
}

/** What `script.ts` should hold. */
export async function scriptModule(entry) {
  return `// Generated from browser/main.ts by \`node libs/pages/bundle.js\`. Do not edit.
// prettier-ignore
export const SCRIPT: string = ${JSON.stringify(await bundleScript(entry))};
`;
}

if (realpathSync(process.argv[1]) === pathOf('bundle.js')) {
  for (const { entry, target } of DASHBOARDS) writeFileSync(target, await scriptModule(entry));
}
