import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { approvalsApi, auditApi, instancesApi, rulesApi, settingsApi, switchesApi } from '@spillway/contract';
import { describe, expect, it, onTestFinished } from 'vitest';
import { runCli } from '../support/cli.js';
import { createDatabase, lacksPostgres, sql } from '../support/postgres.js';
import { CLI, scratchFolder, start } from '../support/processes.js';
import { keepCalling, startInstances } from '../support/sdk-instances.js';
import { startServer, type ServerSetup } from '../support/server.js';

const env = 'production';
const service = 'shop';
const reason = 'test';
const at = { env, service, key: 'points' };

async function serverFor(setup: ServerSetup) {
  const server = await startServer(setup);
  onTestFinished(async () => void (await server.stop('SIGKILL')));
  return server;
}

async function direct(env, ...args) {
  const command = start(process.execPath, [CLI, ...args], { env });
  return { code: await command.exited, output: command.output() };
}

describe.skipIf(lacksPostgres())('a backup', () => {
  it('moves everything from the embedded database to PostgreSQL and back', async () => {
    const embedded = await serverFor({ database: 'embedded' });
    const authorization = `Bearer ${await embedded.sdkToken(service)}`;
    await embedded.putRule(service, 'points', { timeout: '1s', description: '积分 "quoted" \\' });
    await embedded.call(settingsApi.put, {
      ...at,
      body: { value: { z: '\u0000', a: null }, expectedVersion: 0, reason },
    });
    await embedded.call(switchesApi.degrade, { ...at, body: { percent: 50, reason } });
    const contentsOf = async (server) =>
      JSON.stringify([
        await server.request('GET', '/api/v1/snapshot', undefined, { authorization }).then(({ body }) => body),
        await server.call(auditApi.list, { env }),
      ]);
    const before = await contentsOf(embedded);
    expect(before).toContain('"percent":50');
    const file = join(scratchFolder(), 'spillway.backup');
    expect(await runCli(['backup', file], { server: embedded })).toMatchObject({ code: 0 });
    expect(statSync(file).mode & 0o777).toBe(0o600);

    const onPostgres = { DATABASE_URL: await createDatabase() };
    expect(await direct(onPostgres, 'restore-backup', file)).toMatchObject({ code: 0 });
    expect(await direct(onPostgres, 'backup', file)).toMatchObject({ code: 0 });
    const backAgain = { SPILLWAY_DATA_DIR: scratchFolder() };
    expect(await direct(backAgain, 'restore-backup', file)).toMatchObject({ code: 0 });

    for (const variables of [onPostgres, backAgain]) {
      const restored = await serverFor({ variables });
      expect(await contentsOf(restored)).toBe(before);
      expect(await restored.putRule(service, 'next', {})).toEqual({ version: 1, revision: 4 });
    }
  }, 300_000);

  it('is refused when it is torn, or when the database is not empty, and changes nothing', async () => {
    const server = await serverFor({ database: 'postgres' });
    await server.putRule(service, 'points', {});
    const [whole, torn] = ['whole', 'torn'].map((name) => join(scratchFolder(), name));
    await runCli(['backup', whole], { server });
    writeFileSync(torn, readFileSync(whole).subarray(0, -20));
    const DATABASE_URL = await createDatabase();

    expect(await direct({ DATABASE_URL }, 'restore-backup', torn)).toEqual({
      code: 1,
      output: expect.stringContaining('not a whole Spillway backup'),
    });
    expect(await sql(DATABASE_URL, `SELECT FROM pg_tables WHERE schemaname = 'public'`)).toEqual([]);
    expect((await direct(server.variables, 'restore-backup', whole)).output).toContain('only into an empty database');
    expect((await direct({ SPILLWAY_DATA_DIR: `${torn}-typo` }, 'backup', whole)).output).toContain(
      'There is no database in',
    );
  });

  it('does not lift a later kill switch once restored, however far revisions climb, until a new epoch', async () => {
    const server = await serverFor({ database: 'postgres' });
    const token = await server.sdkToken(service);
    await server.putRule(service, 'points', {});
    const held = ['reviews', 'unused'].map((key) => ({ ...at, key, body: { reason } }));
    for (const hold of held) await server.putRule(service, hold.key, {});
    for (const hold of held) await server.call(switchesApi.degrade, hold);
    const file = join(scratchFolder(), 'spillway.backup');
    await runCli(['backup', file], { server });
    const [checkout] = await startInstances(1, () => ({ url: server.url, token }));
    keepCalling(() => ['points', 'reviews'].map((key) => checkout.isDegraded(key)));
    for (const hold of held) await server.call(switchesApi.restore, hold);
    await server.call(switchesApi.degrade, { ...at, body: { reason } });
    await expect.poll(() => checkout.isDegraded('points')).toBe(true);
    await server.stop();

    // The restored database passes the instance's revision where the instance cannot see it do so.
    server.variables.DATABASE_URL = await createDatabase();
    await direct(server.variables, 'restore-backup', file);
    const elsewhere = await serverFor({ variables: server.variables });
    for (const key of ['a', 'b', 'c', 'd']) await elsewhere.putRule(service, key, {});
    await server.start();

    await expect
      .poll(() => server.call(instancesApi.list, at))
      .toMatchObject({ revision: 9, instances: [{ revision: 8, status: 'ahead' }] });
    const newEpoch = (...more) => runCli(['new-epoch', '--reason', 'restored', ...more], { server });
    await expect.poll(newEpoch).toMatchObject({
      code: 4,
      stderr: expect.stringContaining(
        [
          'points is degraded for 100% of calls, and would be for 0%',
          'reviews is degraded for 0% of calls, and would be for 100%',
          'unused has no calls to measure, and would be degraded for 100%',
        ].join('\n  '),
      ),
    });
    expect(checkout.isDegraded('points')).toBe(true);

    expect(await newEpoch('--yes')).toMatchObject({ code: 0 });
    await expect
      .poll(() => server.call(instancesApi.list, at))
      .toMatchObject({ instances: [{ revision: 10, status: 'applied' }] });
    expect(checkout.isDegraded('points')).toBe(false);
  });
});

describe.skipIf(lacksPostgres())('retention', () => {
  it('keeps the audit log for ever unless an age is set', async () => {
    const server = await serverFor({ database: 'postgres' });
    for (const key of ['old', 'new']) await server.putRule(service, key, {});
    await sql(server.variables.DATABASE_URL, `UPDATE audit SET at = now() - interval '1000 days' WHERE key = 'old'`);
    await sql(
      server.variables.DATABASE_URL,
      `INSERT INTO approvals (env, status, author, requested_at, reason, services, change_count, writes, fingerprint, decision)
       SELECT 'production', status, '{}', '2020-01-01', '', '{}', 0, '[]', '', decision::json
       FROM (VALUES ('pending', NULL), ('rejected', '{"at":"2020-01-02T00:00:00.000Z"}')) AS made (status, decision)`,
    );
    const keptAfterStart = async (variables) => {
      const node = await serverFor({ variables: { ...server.variables, ...variables } });
      const [audit, approvals] = [await node.call(auditApi.list, { env }), await node.call(approvalsApi.list, { env })];
      return [...audit.items.map(({ key }) => key), ...approvals.items.map(({ status }) => status)];
    };
    expect(await keptAfterStart({})).toEqual(['new', 'old', 'pending', 'rejected']);
    expect(await keptAfterStart({ SPILLWAY_AUDIT_RETENTION_DAYS: '730' })).toEqual(['new', 'pending']);
    expect((await server.call(rulesApi.list, at)).items).toHaveLength(2);
  });
});
