import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratchFolder } from './processes.js';

const PACKAGES = join(ROOT, 'node_modules');

/** An embedded database with no tables. Making one takes ten seconds, so it is kept for each version of PGlite. */
async function emptyDatabase(): Promise<string> {
  const manifest = readFileSync(join(PACKAGES, '@electric-sql', 'pglite', 'package.json'), 'utf8');
  const cache = join(PACKAGES, '.cache', 'spillway');
  const kept = join(cache, `pglite-${(JSON.parse(manifest) as { version: string }).version}`);
  if (existsSync(kept)) return kept;

  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(`${kept}-draft-`);
  const { PGlite } = await import('@electric-sql/pglite');
  await (await PGlite.create(draft)).close();
  try {
    renameSync(draft, kept);
  } catch (error) {
    // Another worker may have finished first.
    if (!existsSync(kept)) throw error;
    rmSync(draft, { recursive: true });
  }
  return kept;
}

/** A data folder in which a server has only its tables left to make. */
export async function newDataFolder(): Promise<string> {
  const folder = scratchFolder();
  cpSync(await emptyDatabase(), join(folder, 'database'), { recursive: true });
  return folder;
}
