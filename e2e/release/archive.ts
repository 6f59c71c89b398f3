// What a release stored is kept as VERSION.tar.br in this folder. `record.ts` makes one.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { ROOT, scratchFolder } from '../support/processes.js';

const SUFFIX = '.tar.br';

/** The names of an archive's files and folders. */
export const PARTS = {
  manifest: 'manifest.json',
  dataFolder: 'data',
  dump: 'postgres.sql',
  backup: 'spillway.backup',
  cache: 'cache',
  snapshot: 'snapshot.json',
  deferredDump: 'deferred.sql',
  ruleFiles: 'rules',
  sdk: 'sdk',
} as const;

/** They open nothing but the recorded install. */
export interface Secrets {
  sdkToken: string;
  /** Replaced by `sdkToken`, and still within its overlap. */
  rotatedToken: string;
  revokedToken: string;
  apiToken: string;
  webhookSecret: string;
  invitation: string;
  session: { cookies: [string, string][]; proof: string | undefined };
}

export interface Manifest {
  /** When the recording ended, by the recorded server's clock. */
  endedAt: number;
  /** Every kind of document that the release's source defines. */
  kinds: string[];
  secrets: Secrets;
  /** What the release answered, by path. */
  answers: Record<string, any>;
}

export interface Release extends Manifest {
  path(part: keyof typeof PARTS): string;
  /** An entry of the release's built SDK, such as `index` or `deferred`. */
  load(entry: string): any;
}

export const VERSIONS = readdirSync(import.meta.dirname)
  .filter((name) => name.endsWith(SUFFIX))
  .map((name) => name.slice(0, -SUFFIX.length));

export function pack(folder: string, version: string): void {
  const anonymous = ['--owner=0', '--group=0', '--numeric-owner', '--mtime=@0', '--sort=name'];
  const tar = execFileSync('tar', ['-c', ...anonymous, '.'], { cwd: folder, maxBuffer: 2 ** 30 });
  // The widest window, since the data folder holds the same catalogue three times.
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 10 };
  writeFileSync(join(import.meta.dirname, version + SUFFIX), brotliCompressSync(tar, { params }));
}

/** A fresh copy, which a test may change. */
export function unpack(version: string): Release {
  const folder = scratchFolder();
  const input = brotliDecompressSync(readFileSync(join(import.meta.dirname, version + SUFFIX)));
  execFileSync('tar', ['-x', '-m', '-f', '-'], { cwd: folder, input });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const path: Release['path'] = (part) => join(folder, PARTS[part]);
  return {
    ...JSON.parse(readFileSync(path('manifest'), 'utf8')),
    path,
    load: (entry) => createRequire(import.meta.url)(join(path('sdk'), `${entry}.cjs`)),
  };
}

/** Variables that start a server at this time. History, holds and tokens all age, and a recording must not. */
export function clockAt(epochMs: number): Record<string, string> {
  return {
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'clock.cjs'))}`,
    CLOCK_OFFSET_MS: String(epochMs - Date.now()),
  };
}
