// Records what a release stores, for the tests beside it. It needs PostgreSQL and GNU tar, and takes two minutes:
//
//   npx tsx e2e/release/record.ts BUILT_CHECKOUT_OF_THE_RELEASE
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { instancesApi, metricsApi } from '@spillway/contract';
import pg from 'pg';
import { createDatabase, startPostgres } from '../support/postgres.js';
import { scratchFolder, start, until } from '../support/processes.js';
import { findProgram } from '../support/programs.js';
import { startReceiver } from '../support/receiver.js';
import { TestServer } from '../support/server.js';
import { clockAt, pack, PARTS, type Manifest } from './archive.js';
import { addTeam, env, FAILING_KEYS, pathsToRead, placeState, RULE_FILE, service, startCanaries } from './scenario.js';

/** Long past, so that a test which leans on the real date fails at once and not in a year. */
const MINUTE = Date.parse('2025-01-06T12:00:00Z');
/** What a server works out from its connected instances, rather than reads from its database. */
const LIVE_FIELDS = new Set(['connected', 'applied', 'why', 'exposed', 'control', 'verdict', 'lastUsedAt']);
/** A later release may name the same content otherwise. */
const DIGESTS = new Set(['hash', 'stamp']);

const checkout = resolve(process.argv[2] ?? assert.fail('Name a built checkout of the release'));
const requireReleased = createRequire(join(checkout, 'package.json'));
const cli = join(checkout, 'cli', 'bin', 'spillway.js');
const { Spillway } = requireReleased('./sdk/dist/index.cjs');
const folder = scratchFolder();
const pathOf = (part: keyof typeof PARTS): string => join(folder, PARTS[part]);

async function runReleased(args: string[], variables: Record<string, string>): Promise<string> {
  const command = start(process.execPath, [cli, ...args], { env: variables });
  assert.equal(await command.exited, 0, command.output());
  return command.output();
}

function kindsInSource(): string[] {
  const source = join(checkout, 'server', 'src');
  return readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((name) => /(?<!\.test)\.ts$/.test(name))
    .flatMap((name) => [...readFileSync(join(source, name), 'utf8').matchAll(/= defineKind\b[^']*'([a-z-]+)'/g)])
    .map(([, kind = '']) => kind)
    .sort();
}

/** Plain SQL with no command of psql's, so that any client can load it. */
function dump(url: string, part: keyof typeof PARTS): void {
  const text = execFileSync(findProgram('pg_dump') ?? 'pg_dump', ['--inserts', '--no-owner', '--no-privileges', url]);
  writeFileSync(pathOf(part), text.toString().replace(/^(\\(un)?restrict |-- Dumped ).*\n/gm, ''));
}

async function recordServer(): Promise<Manifest> {
  const clock = clockAt(MINUTE);
  const server = new TestServer({
    ...clock,
    SPILLWAY_PORT: '0',
    SPILLWAY_DATA_DIR: pathOf('dataFolder'),
    SPILLWAY_ADMIN_TOKEN: randomBytes(24).toString('hex'),
  });
  const now = (): number => Date.now() + Number(clock.CLOCK_OFFSET_MS);
  server.process = start(process.execPath, [cli, 'serve'], { env: server.variables });
  [, server.url = ''] = await server.process.waitFor(/listening on (http\S+)/);
  const asAdmin = { SPILLWAY_URL: server.url, SPILLWAY_TOKEN: server.adminToken };

  mkdirSync(pathOf('ruleFiles'));
  const written = join(pathOf('ruleFiles'), 'written.yaml');
  writeFileSync(written, RULE_FILE);
  await runReleased(['apply', written, '--reason', 'First rules'], asAdmin);
  await placeState(server);
  const secrets = await addTeam(server, (await startReceiver()).url);

  const { url } = server;
  const shop = new Spillway({ url, token: secrets.sdkToken, instance: 'shop-1', cacheDir: pathOf('cache') });
  const search = new Spillway({ url, token: await server.sdkToken('search'), instance: 'search-1', cacheDir: false });
  await until('the instances', () => shop.status().connected && search.status().connected);
  await startCanaries(server);
  shop.gauge('pool', () => 0.5);
  const fail = (): Promise<never> => Promise.reject(new Error('down'));
  const traffic = setInterval(() => FAILING_KEYS.map((key) => shop.run(key, fail, { fallback: () => null })), 50);
  const minute = Math.floor((now() + 5000) / 60_000) * 60_000;
  await until('a minute to become history', () => now() > minute + 75_000);
  const { points } = await server.call(metricsApi.series, { env, service, key: 'confirming' });
  assert.ok(points.some(({ at, figures }) => at < minute + 60_000 && figures?.calls));

  const endedAt = now();
  const answers: Manifest['answers'] = {};
  for (const path of pathsToRead(minute, endedAt)) {
    const { status, body } = await server.request('GET', path);
    assert.equal(status, 200, path);
    const stored = (name: string, value: unknown) => (LIVE_FIELDS.has(name) || DIGESTS.has(name) ? undefined : value);
    answers[path] = JSON.parse(JSON.stringify(body, stored));
  }
  for (const format of ['yaml', 'json']) {
    const exported = await runReleased(['export', '--service', service, '--format', format], asAdmin);
    writeFileSync(join(pathOf('ruleFiles'), `exported.${format}`), exported);
  }
  writeFileSync(pathOf('snapshot'), JSON.stringify(await server.call(instancesApi.exportSnapshot, { env, service })));
  await runReleased(['backup', pathOf('backup')], asAdmin);
  // Not a clean stop, so that a later release must also recover this one's write-ahead log.
  await server.stop('SIGKILL');
  clearInterval(traffic);
  await Promise.all([shop.close(), search.close()]);
  return { endedAt, kinds: kindsInSource(), secrets, answers };
}

/** Leaves an item in each state: dead, failed once, held by a worker that has gone, and never tried. */
async function recordDeferredWork(url: string): Promise<void> {
  const { DeferredWork } = requireReleased('./sdk/dist/deferred.cjs');
  const database = new pg.Pool({ connectionString: url });
  const seen = new Set<string>();
  const work = new DeferredWork(new Spillway({ env, service }), {
    key: 'points',
    database,
    concurrency: 1,
    backoff: '1h',
    isFailure: ({ message }: Error) => message !== 'dead',
    replay: (_: unknown, { idempotencyKey }: { idempotencyKey: string }) => {
      seen.add(idempotencyKey);
      return idempotencyKey === 'held' ? new Promise(() => undefined) : Promise.reject(new Error(idempotencyKey));
    },
  });
  await work.start();
  for (const id of ['dead', 'failed', 'held', 'waiting'])
    await work.defer(database, { id, payload: { points: 120, note: `${id} 积分` }, attributes: { userId: 7 } });
  await until('an item to be held', () => seen.has('held'));
  await database.query(`UPDATE spillway_deferred SET due_at = '2025-01-06', deferred_at = '2025-01-06'`);
  dump(url, 'deferredDump');
}

writeFileSync(pathOf('manifest'), JSON.stringify(await recordServer()));
const postgres = await startPostgres();
const DATABASE_URL = await createDatabase(postgres.url);
await runReleased(['restore-backup', pathOf('backup')], { DATABASE_URL });
dump(DATABASE_URL, 'dump');
await recordDeferredWork(await createDatabase(postgres.url));
const built = join(checkout, 'sdk', 'dist');
cpSync(built, pathOf('sdk'), { recursive: true, filter: (path) => path === built || path.endsWith('.cjs') });
pack(folder, requireReleased('./package.json').version);
// The deferred worker still holds its item. Ending the process also ends its PostgreSQL.
process.exit();
