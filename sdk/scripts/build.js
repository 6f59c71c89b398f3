// Bundles every entry of package.json's `exports` as ESM and CommonJS, with declarations for each.
// Entries share chunks, so that a class is the same one whichever entry it is reached through.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';

const cwd = join(import.meta.dirname, '..');
const dir = join(cwd, 'dist');
const manifest = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'));

const entries = Object.values(manifest.exports).filter((entry) => entry['spillway-source']);
const packages = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
const isOneOf = (names) => (id) => names.some((name) => id === name || id.startsWith(`${name}/`));

/** Whatever is not a dependency or a peer, such as the contract and zod, is bundled. */
const common = {
  cwd,
  input: Object.fromEntries(entries.map((entry) => [basename(entry.import, '.js'), entry['spillway-source']])),
  platform: 'node',
  external: isOneOf(packages),
  resolve: { conditionNames: ['spillway-source', 'node', 'import', 'default'] },
  treeshake: { moduleSideEffects: (_, isExternal) => isExternal },
  checks: { pluginTimings: false },
};

/** Jest cannot run `import()`. Rolldown's own rewrite moves the call out of its `try`, which bundlers must see. */
const requireOptionalPeers = {
  name: 'require-optional-peers',
  renderChunk: (text) => text.replaceAll(/\bawait import\(/g, 'require('),
};

/** See `src/node-globals.ts`. */
const NODE_GLOBALS = ['setTimeout', 'setInterval', 'setImmediate', 'TextDecoder', 'TextEncoder'];

const code = (format, extension, plugins = []) => ({
  ...common,
  plugins,
  transform: {
    inject: Object.fromEntries(NODE_GLOBALS.map((name) => [name, [join(cwd, 'src/node-globals.ts'), name]])),
  },
  output: { dir, format, entryFileNames: `[name].${extension}`, chunkFileNames: `[name]-[hash].${extension}` },
});

const types = () => ({
  ...common,
  // No public type uses zod, so leaving it out only saves reading its declarations.
  external: isOneOf([...packages, 'zod']),
  treeshake: { moduleSideEffects: false },
  plugins: [dts({ cwd, emitDtsOnly: true, eager: true, tsconfig: 'tsconfig.build.json' })],
  output: { dir, format: 'esm' },
});

rmSync(dir, { recursive: true, force: true });
await build([code('esm', 'js'), code('cjs', 'cjs', [requireOptionalPeers])]);
// Declarations take most of the time, and running the SDK does not need them.
if (!process.argv.includes('--no-types')) await build(types());

// What the entries share is declared once, as CommonJS, so that an imported `Spillway` has the type of a required one.
for (const name of readdirSync(dir).filter((file) => file.endsWith('.d.ts'))) {
  const declarations = readFileSync(join(dir, name), 'utf8').replaceAll(/(["']\.\/[^"']+)\.js(["'])/g, '$1.cjs$2');
  writeFileSync(join(dir, name.replace(/ts$/, 'cts')), declarations);
  if (basename(name, '.d.ts') in common.input) writeFileSync(join(dir, name), declarations);
  else rmSync(join(dir, name));
}
