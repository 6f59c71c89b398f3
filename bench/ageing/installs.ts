import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { sql, startPostgres } from '../../e2e/support/postgres.js';
import { ROOT, scratchFolder } from '../../e2e/support/processes.js';

/** Where a server keeps its data. */
export interface Install {
  /** The built checkout that runs it. */
  checkout: string;
  variables: Record<string, string>;
  folder: string;
  /** Ends the database with no shutdown, if killing the server has not done so. Gives the way to start it again. */
  crash(): Promise<() => Promise<void>>;
  stop(): Promise<unknown>;
}

export function megabytesIn(folder: string): number {
  const sizes = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map(
    (name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0,
  );
  return sizes.reduce((sum, size) => sum + size, 0) / 1e6;
}

export function embeddedInstall(checkout = ROOT): Install {
  const dataDir = scratchFolder();
  const nothing = (): Promise<void> => Promise.resolve();
  return {
    checkout,
    variables: { SPILLWAY_DATA_DIR: dataDir },
    folder: join(dataDir, 'database'),
    crash: () => Promise.resolve(nothing),
    stop: nothing,
  };
}

export async function postgresInstall(): Promise<Install> {
  const postgres = await startPostgres();
  const [shown] = await sql<{ data_directory: string }>(postgres.url, 'SHOW data_directory');
  return {
    checkout: ROOT,
    variables: { DATABASE_URL: postgres.url },
    folder: shown?.data_directory ?? '',
    crash: async () => {
      await postgres.process.stop('SIGQUIT');
      return () => postgres.resume();
    },
    stop: () => postgres.process.stop('SIGQUIT'),
  };
}
