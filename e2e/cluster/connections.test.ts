import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, chownSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { switchesApi } from '@spillway/contract';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Config } from '../../server/src/platform/config.js';
import { openDatabase, openForMaintenance } from '../../server/src/platform/database/open-database.js';
import { runCli } from '../support/cli.js';
import { createDatabase, lacksPostgres, sql, startPostgres } from '../support/postgres.js';
import { freePort, scratchFolder, start } from '../support/processes.js';
import { findProgram, lacks } from '../support/programs.js';
import { startServer } from '../support/server.js';

const at = { env: 'production', service: 'shop', key: 'points' };

async function serverOn(DATABASE_URL) {
  const server = await startServer({ variables: { DATABASE_URL } });
  onTestFinished(async () => void (await server.stop('SIGKILL')));
  return server;
}

const listenersOn = async (url) =>
  (await sql(url, `SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`)).length;

describe.skipIf(lacksPostgres())('a database that refuses connections', () => {
  it('gives a 503 and exit 6, until it takes them again', async () => {
    const url = await createDatabase();
    const name = new URL(url).pathname.slice(1);
    const server = await serverOn(url);
    await server.putRule(at.service, at.key, {});
    const asOwner = (text) => sql(process.env.TEST_DATABASE_URL, text);
    await asOwner(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    await asOwner(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '${name}'`);

    const degrade = () => runCli(['degrade', 'shop/points', '--reason', 'test'], { server });
    expect(await degrade()).toMatchObject({ code: 6, stderr: expect.stringContaining('database cannot be reached') });
    await asOwner(`ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
    expect(await degrade()).toMatchObject({ code: 0 });
  });
});

describe.skipIf(lacksPostgres() || lacks('pgbouncer'))('PgBouncer in session mode', () => {
  it('carries changes, notices and the transaction timeout with its default settings', async () => {
    const direct = new URL(await createDatabase());
    const [folder, port] = [scratchFolder(), await freePort()];
    chmodSync(folder, 0o755);
    writeFileSync(join(folder, 'users'), `"${direct.username}" "${direct.password}"\n`);
    writeFileSync(
      join(folder, 'pgbouncer.ini'),
      `[databases]\n* = host=${direct.hostname} port=${direct.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n` +
        `listen_port = ${port}\nunix_socket_dir =\nauth_type = trust\nauth_file = ${folder}/users\npool_mode = session\n`,
    );
    const notAsRoot = process.getuid?.() === 0 ? ['-u', 'nobody'] : [];
    const pooler = start(findProgram('pgbouncer'), [...notAsRoot, join(folder, 'pgbouncer.ini')]);
    await pooler.waitFor(/process up/);
    const pooled = Object.assign(new URL(direct), { host: `127.0.0.1:${port}` }).href;

    const server = await serverOn(pooled);
    await server.putRule(at.service, at.key, {});
    expect(await server.call(switchesApi.degrade, { ...at, body: { reason: 'test' } })).toMatchObject({ revision: 2 });
    expect(await listenersOn(direct.href)).toBe(1);

    const database = await openDatabase(new Config({ DATABASE_URL: pooled }), []);
    onTestFinished(() => database.destroy());
    expect(await database.query('SHOW idle_in_transaction_session_timeout')).toEqual([
      { idle_in_transaction_session_timeout: '10s' },
    ]);
  });
});

describe.skipIf(lacks('initdb') || lacks('openssl'))('sslmode', () => {
  const HOME = scratchFolder();
  const IS_ENCRYPTED = 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
  let postgres, folder;

  const urlOf = (user, query, host = '127.0.0.1') =>
    `postgres://${user}@${host}:${new URL(postgres.url).port}/postgres?${query.replace('FOLDER', folder)}`;

  function byPsql(url) {
    const psql = join(dirname(findProgram('initdb')), 'psql');
    try {
      const answer = execFileSync(psql, [url, '-Atc', IS_ENCRYPTED], { env: { HOME }, stdio: 'pipe' });
      return answer.toString().trim() === 't' ? 'encrypted' : 'plain';
    } catch {
      return 'refused';
    }
  }

  async function bySpillway(DATABASE_URL) {
    const database = await openForMaintenance(new Config({ DATABASE_URL, HOME })).catch(() => undefined);
    if (database === undefined) return 'refused';
    const [{ ssl }] = await database.query(IS_ENCRYPTED).finally(() => database.destroy());
    return ssl ? 'encrypted' : 'plain';
  }

  async function expectAsPsql(url, expected) {
    expect({ psql: byPsql(url), spillway: await bySpillway(url) }).toEqual({ psql: expected, spillway: expected });
  }

  beforeAll(async () => {
    postgres = await startPostgres();
    [{ data_directory: folder }] = await sql(postgres.url, 'SHOW data_directory');
    await sql(postgres.url, 'CREATE USER tls_only; CREATE USER plain_only');
    for (const name of ['server', 'stranger']) {
      const make = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=localhost'.split(' ');
      execFileSync('openssl', [...make, '-keyout', `${name}.key`, '-out', `${name}.crt`], {
        cwd: folder,
        stdio: 'pipe',
      });
    }
    chownSync(join(folder, 'server.key'), statSync(folder).uid, statSync(folder).gid);
  });
  afterAll(() => postgres.stop());

  it.each([
    ['', 'plain'],
    ['sslmode=prefer', 'plain'],
    ['sslmode=require', 'refused'],
    ['sslmode=requre', 'refused'],
  ])('with no TLS on the server, "%s" is %s', (query, expected) => expectAsPsql(urlOf('postgres', query), expected));

  describe('with a certificate of its own making on the server', () => {
    beforeAll(async () => {
      await postgres.stop();
      appendFileSync(join(folder, 'postgresql.conf'), 'ssl = on\n');
      const access = [
        'hostnossl all tls_only all reject',
        'hostssl all plain_only all reject',
        'host all all all trust',
      ];
      writeFileSync(join(folder, 'pg_hba.conf'), access.join('\n'));
      await postgres.resume();
    });

    it.each(
      [
        ['postgres', '', 'encrypted'],
        ['postgres', 'sslmode=disable', 'plain'],
        ['postgres', 'sslmode=allow', 'plain'],
        ['tls_only', 'sslmode=allow', 'encrypted'],
        ['postgres', 'sslmode=prefer', 'encrypted'],
        ['plain_only', 'sslmode=prefer', 'plain'],
        ['postgres', 'sslmode=require', 'encrypted'],
        ['plain_only', 'sslmode=require', 'refused'],
        ['postgres', 'sslmode=require&sslrootcert=FOLDER/stranger.crt', 'refused'],
        ['postgres', 'sslmode=verify-ca', 'refused'],
        ['postgres', 'sslmode=verify-ca&sslrootcert=FOLDER/server.crt', 'encrypted'],
        ['postgres', 'sslmode=verify-full', 'refused'],
        ['postgres', 'sslmode=verify-full&sslrootcert=FOLDER/server.crt', 'refused'],
        ['postgres', 'sslmode=verify-full&sslrootcert=FOLDER/server.crt', 'encrypted', 'localhost'],
      ].map(([user, query, expected, host]) => ({ user, query, expected, host: host ?? '127.0.0.1' })),
    )('$user at $host with $query is $expected', ({ user, query, expected, host }) =>
      expectAsPsql(urlOf(user, query, host), expected),
    );

    it('holds for the connection that listens to other nodes too', async () => {
      await sql(postgres.url, 'ALTER USER tls_only SUPERUSER');
      await serverOn(urlOf('tls_only', 'sslmode=require'));
      expect(await listenersOn(postgres.url)).toBe(1);
    });
  });
});
