import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pg from 'pg';
import { freePort, scratchFolder, start, type Started } from './processes.js';
import { findProgram, lacks } from './programs.js';

export interface Postgres {
  url: string;
  process: Started;
  stop(): Promise<unknown>;
  /** Starts it again on the same port and data. */
  resume(): Promise<void>;
}

/** PostgreSQL refuses to run as root. */
const NOBODY = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

/** A throwaway PostgreSQL on loopback. */
export async function startPostgres(): Promise<Postgres> {
  const initdb = findProgram('initdb');
  if (initdb === undefined) throw new Error('PostgreSQL is not installed');
  const folder = scratchFolder();
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  const options = { ...NOBODY, cwd: folder };
  execFileSync(
    initdb,
    ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'],
    options,
  );
  const port = await freePort();
  const launch = async (): Promise<Started> => {
    const args = ['-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', '', '-N', '300'];
    const started = start(join(dirname(initdb), 'postgres'), args, options);
    await started.waitFor(/ready to accept connections/);
    return started;
  };
  const postgres: Postgres = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    process: await launch(),
    stop: () => postgres.process.stop('SIGINT'),
    resume: async () => void (postgres.process = await launch()),
  };
  return postgres;
}

export async function sql<Row extends object>(url: string, text: string, values?: unknown[]): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query<Row>(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** For `describe.skipIf`. The test run starts one PostgreSQL for all, unless TEST_DATABASE_URL names one. */
export function lacksPostgres(): boolean {
  return !process.env.TEST_DATABASE_URL && lacks('initdb');
}

/** Makes an empty database, and gives its URL. */
export async function createDatabase(serverUrl = process.env.TEST_DATABASE_URL ?? ''): Promise<string> {
  if (serverUrl === '') throw new Error('This suite has no PostgreSQL: see the suites in vitest.config.ts');
  const name = `spillway_test_${randomUUID().replaceAll('-', '')}`;
  await sql(serverUrl, `CREATE DATABASE ${name}`);
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}
