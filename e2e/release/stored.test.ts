// Today's server on the databases that each release stored.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import {
  accessApi,
  approvalsApi,
  auditApi,
  canariesApi,
  instancesApi,
  levelsApi,
  plansApi,
  rulesApi,
  switchesApi,
  triggersApi,
} from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Browser, grant, join as invite, PASSWORD } from '../access/browser.js';
import { folderOf, runCli } from '../support/cli.js';
import { createDatabase, lacksPostgres, sql } from '../support/postgres.js';
import { CLI, freePort, scratchFolder, start } from '../support/processes.js';
import { startInstances } from '../support/sdk-instances.js';
import { startServer, type TestServer } from '../support/server.js';
import { steppableDatabaseClock } from '../support/wall-clock.js';
import { clockAt, unpack, VERSIONS, type Release } from './archive.js';
import { env, FIRING, service } from './scenario.js';

const at = (key) => ({ env, service, key });
const body = { reason: 'After the upgrade' };
const hasPostgres = !lacksPostgres();

/** Each gives the variables that name the database. */
const STORES: Record<string, (release: Release) => Promise<Record<string, string>>> = {
  'data folder': async (release) => ({ SPILLWAY_DATA_DIR: release.path('dataFolder') }),
  'PostgreSQL dump': async (release) => {
    const DATABASE_URL = await createDatabase();
    await sql(DATABASE_URL, readFileSync(release.path('dump'), 'utf8'));
    return { DATABASE_URL };
  },
  'backup file': async (release) => {
    const variables = hasPostgres ? { DATABASE_URL: await createDatabase() } : { SPILLWAY_DATA_DIR: scratchFolder() };
    const restore = start(process.execPath, [CLI, 'restore-backup', release.path('backup')], { env: variables });
    if ((await restore.exited) !== 0) throw new Error(restore.output());
    return variables;
  },
};

const degradedKeys = (spillway) =>
  Object.fromEntries(spillway.switches().flatMap(({ key, percent }) => (percent > 0 ? [[key, percent]] : [])));
const HELD = { killed: 100, covered: 100, stepped: 20, planned: 100, tiered: 100, triggered: 100 };

async function expectEnforced(spillway) {
  const admitted = (key) => Array.from({ length: 9 }).filter(() => spillway.tryAcquire(key).allowed).length;
  expect(degradedKeys(spillway)).toEqual(HELD);
  expect(await spillway.run('killed', () => 'called')).toBe('stored');
  expect(spillway.tryAcquire('forced')).toMatchObject({ allowed: false, reason: 'open' });
  expect([admitted('limited'), admitted('tightened')]).toEqual([3, 2]);
  expect([spillway.setting('pageSize'), spillway.setting('region')]).toEqual([20, 'east']);
}

/** A copy of the release's cache, as if its server had had this address. */
function cacheFor(release: Release, url: string): string {
  const [name] = readdirSync(release.path('cache'));
  const cached = JSON.parse(readFileSync(join(release.path('cache'), name), 'utf8'));
  return folderOf({ [name]: JSON.stringify({ ...cached, urls: [url] }) });
}

/** A snapshot no longer carries what only people and triggers read, and its stamps and hash are of what it carries. */
function enforcedPart({ hash, keys, ...rest }) {
  const cut = ({ description, owner, effect, runbook, degrade, ...guards }) => {
    const { steps, stepEvery, when, recoverWhen, trigger, minCalls, window, health, ...enforced } = degrade ?? {};
    return degrade ? { ...guards, degrade: enforced } : guards;
  };
  return { ...rest, keys: keys.map(({ stamp, rule, ...entry }) => ({ ...entry, rule: cut(rule) })) };
}

it('has a recording of the first release', () => {
  expect(VERSIONS).toContain('0.1.0');
});

describe.each(VERSIONS)('what %s stored', (version) => {
  const release = unpack(version);
  const { secrets } = release;

  it('holds every kind of document that the release had, and a row in every table', () => {
    const lines = gunzipSync(readFileSync(release.path('backup'))).toString();
    const batches = lines
      .trim()
      .split('\n')
      .slice(1, -1)
      .map((line) => JSON.parse(line));
    const kinds = batches
      .filter(({ table }) => table === 'documents')
      .flatMap(({ columns, rows }) =>
        rows.filter((row) => row[columns.indexOf('value')] !== null).map((row) => row[columns.indexOf('kind')]),
      );
    expect(release.kinds.length).toBeGreaterThanOrEqual(19);
    expect([...new Set(kinds)].sort()).toEqual(release.kinds);

    const dump = readFileSync(release.path('dump'), 'utf8');
    const tables = [...dump.matchAll(/^CREATE (?:UNLOGGED )?TABLE (\S+)/gm)].map(([, table]) => table);
    const empty = tables.filter((table) => !dump.includes(`INSERT INTO ${table} `));
    // Running nodes rebuild three of these. Sessions and links are in the data folder, as no backup holds them.
    expect(empty).toEqual(['links', 'metric_feed', 'node_views', 'nodes', 'sessions'].map((name) => `public.${name}`));
  });

  describe.each(Object.keys(STORES).filter((name) => hasPostgres || !name.includes('PostgreSQL')))(
    'its %s',
    (store) => {
      let server: TestServer;
      beforeAll(async () => {
        const [stored, startsAt] = [await STORES[store](release), release.endedAt + 60_000];
        // A server takes its time from its database.
        if (stored.DATABASE_URL) {
          const setAhead = await steppableDatabaseClock(stored.DATABASE_URL);
          await setAhead(startsAt - Date.now());
        }
        server = await startServer({ variables: { ...stored, ...clockAt(startsAt) } });
      });
      afterAll(() => server?.stop());

      const connect = (token = secrets.sdkToken) => startInstances(1, () => ({ url: server.url, token }));

      it('gives every answer that the release gave', async () => {
        for (const [path, answer] of Object.entries(release.answers))
          expect
            .soft((await server.request('GET', path)).body, path)
            .toMatchObject(path.endsWith('/snapshot') ? enforcedPart(answer as never) : answer);
      });

      it('lets in the same people and tokens, and no others', async () => {
        const statusOf = (token) => new Browser(server.url, token).status();
        const snapshotStatus = async (token) =>
          (await new Browser(server.url, token).send(instancesApi.snapshot, {})).status;
        expect({
          person: (await new Browser(server.url).signIn('ann@example.com')).status,
          disabled: (await new Browser(server.url).signIn('gone@example.com')).status,
          apiToken: await statusOf(secrets.apiToken),
          rotated: await snapshotStatus(secrets.rotatedToken),
          revoked: await snapshotStatus(secrets.revokedToken),
        }).toEqual({ person: 200, disabled: 403, apiToken: 200, rotated: 200, revoked: 401 });
      });

      if (store === 'data folder')
        it('keeps a session and an invitation', async () => {
          const browser = Object.assign(new Browser(server.url), { proof: secrets.session.proof });
          for (const [name, value] of secrets.session.cookies) browser.cookies.set(name, value);
          expect((await browser.send(accessApi.me, {})).body).toMatchObject({ email: 'ann@example.com' });
          const invited = { body: { secret: secrets.invitation, password: PASSWORD } };
          expect((await new Browser(server.url).send(accessApi.useLink, invited)).status).toBe(200);
        });

      it('is still enforced', async () => {
        const [spillway] = await connect();
        await expectEnforced(spillway);
      });

      it('takes a kill switch to an instance that starts from its old cache', async () => {
        const cacheDir = cacheFor(release, server.url);
        const [spillway] = await startInstances(1, () => ({ url: server.url, token: secrets.sdkToken, cacheDir }));
        await server.call(switchesApi.degrade, { ...at('limited'), body });
        await expect.poll(() => spillway.isDegraded('limited')).toBe(true);
        await server.call(switchesApi.restore, { ...at('limited'), body });
      });

      it('does not start a plan again for an alert that it has heard', async () => {
        expect(await server.call(plansApi.alertmanager, { env, plan: 'paged', body: FIRING })).toEqual({
          inForce: false,
        });
      });

      it('reads its rule files as the release did, and knows the edit since the last apply', async () => {
        const diff = async (name) =>
          JSON.parse((await runCli(['diff', join(release.path('ruleFiles'), name), '--json'], { server })).stdout);
        const same = { changes: [], extra: [] };
        expect(await Promise.all(['exported.yaml', 'exported.json', 'written.yaml'].map(diff))).toMatchObject([
          same,
          same,
          { ...same, changes: [{ key: 'edited', edited: true }] },
        ]);
      });

      it('can all be changed and undone', async () => {
        const [spillway] = await connect();
        const { call } = server;
        await call(switchesApi.steerRollout, { ...at('stepped'), body: { command: 'advance', ...body } });
        await call(switchesApi.unpin, { ...at('pinned'), body });
        await expect.poll(() => degradedKeys(spillway)).toEqual({ ...HELD, stepped: 50, pinned: 100 });

        for (const key of ['killed', 'stepped']) await call(switchesApi.restore, { ...at(key), body });
        await call(switchesApi.forceBreaker, { ...at('forced'), body: { force: 'auto', ...body } });
        await call(triggersApi.release, { ...at('triggered'), body });
        await call(plansApi.undo, { env, plan: 'shed', body });
        await call(levelsApi.setForService, { env, service, body: { level: 0, ...body } });
        const [covering] = (await call(auditApi.list, { env, query: { key: 'covered', kind: 'hold' } })).items;
        await call(auditApi.revert, { env, id: covering.id, body });
        await expect.poll(() => degradedKeys(spillway)).toEqual({ covered: 50 });
        expect(
          ['forced', 'tightened', 'tightened', 'tightened'].map((key) => spillway.tryAcquire(key).allowed),
        ).not.toContain(false);

        const promote = { env, service: 'search', body: { command: 'promote' as const, ...body } };
        await call(canariesApi.steerRule, { ...promote, key: 'query' });
        await call(canariesApi.steerSetting, { ...promote, key: 'depth' });
        expect(await call(instancesApi.exportSnapshot, { env, service: 'search' })).toMatchObject({
          keys: [{ rule: { timeout: '3s' } }],
          settings: expect.arrayContaining([{ key: 'depth', value: 2 }]),
        });

        const colleague = await invite(server, 'bo@example.com', [grant('editor')]);
        await colleague.send(approvalsApi.approve, { env: 'regulated', id: '1', body });
        expect(await call(rulesApi.get, { ...at('waiting'), env: 'regulated' })).toMatchObject({
          rule: { timeout: '5s' },
        });
        expect(await call(levelsApi.freeze, { env: 'staging', body: { frozen: false, ...body } })).toEqual({
          freeze: null,
        });
      });
    },
  );

  it.each(['cache', 'snapshot'] as const)('starts an instance from its %s with no server', async (part) => {
    const url = `http://127.0.0.1:${await freePort()}`;
    const from = part === 'cache' ? { cacheDir: cacheFor(release, url) } : { snapshotFile: release.path(part) };
    const [spillway] = await startInstances(1, () => ({ url, token: secrets.sdkToken, ...from }));
    expect(spillway.status().source).toBe('cache');
    await expectEnforced(spillway);
  });
});
