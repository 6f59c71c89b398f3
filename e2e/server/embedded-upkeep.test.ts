import { cpSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
// The built files, since the engine starts its worker from one.
import { Engine } from '../../server/dist/platform/database/embedded/engine.js';
import { Turns } from '../../server/dist/platform/database/embedded/turns.js';
import { Vacuum } from '../../server/dist/platform/database/embedded/vacuum.js';
import { scratchFolder } from '../support/processes.js';

const MB = 1024 ** 2;
const dataDir = scratchFolder();
const logMb = (folder) => {
  const wal = join(folder, 'database', 'pg_wal');
  return readdirSync(wal).reduce((sum, name) => sum + statSync(join(wal, name)).size, 0) / MB;
};
const writeLog = (megabytes) => `SELECT pg_logical_emit_message(true, 'test', repeat('x', ${megabytes * MB}))`;

let engine;
const one = async (sql) => Object.values((await engine.query(sql)).rows[0])[0];

describe('a folder that ran with no checkpoints', () => {
  const crashed = scratchFolder();

  beforeAll(async () => {
    const plain = await PGlite.create(join(dataDir, 'database'));
    await plain.exec('CREATE TABLE kept AS SELECT 1 AS n');
    for (let step = 0; step < 10; step++) await plain.exec(writeLog(16));
    await plain.exec('INSERT INTO kept VALUES (2)');
    cpSync(dataDir, crashed, { recursive: true });
    await plain.close();
  }, 300_000);

  it.each([
    ['after a crash', crashed],
    ['after a shutdown', dataDir],
  ])('opens whole with a small log %s', async (_, folder) => {
    expect(logMb(folder)).toBeGreaterThan(128);
    engine = await Engine.start(folder);
    expect(await one('SELECT sum(n)::integer FROM kept')).toBe(3);
    expect(logMb(folder)).toBeLessThan(128);
    await engine.close();
  });
});

describe('an open database', () => {
  beforeAll(async () => void (engine = await Engine.start(dataDir)));
  afterAll(() => engine.close());

  it('keeps its log under 128 MB, even inside one transaction', async () => {
    await engine.query('START TRANSACTION');
    for (let step = 0; step < 25; step++) {
      await engine.query(writeLog(8));
      expect(logMb(dataDir)).toBeLessThan(128);
    }
    expect(await engine.query('COMMIT')).toMatchObject({ command: 'COMMIT' });
  });

  it('vacuums and analyses any table that has changed, so that its room is used again', async () => {
    await engine.query(`CREATE TABLE churned AS SELECT n, repeat('x', 500) AS data FROM generate_series(1, 500) n`);
    const first = await one(`SELECT pg_relation_size('churned')::integer`);
    const vacuum = new Vacuum(engine, new Turns());
    for (let round = 0; round < 6; round++) {
      await engine.query('UPDATE churned SET n = n + 1; SELECT pg_stat_force_next_flush()');
      await vacuum.runOnce();
    }
    expect(await one(`SELECT pg_relation_size('churned')::integer`)).toBeLessThan(first * 3);
    expect(await one(`SELECT count(*)::integer FROM pg_stats WHERE tablename = 'churned'`)).toBe(2);
  });

  it('cancels a vacuum that is asked to give way, and nothing else', async () => {
    await engine.query('CREATE TABLE large AS SELECT n FROM generate_series(1, 100000) n');
    // Opened again, so that the table has to be read from its file.
    await engine.close();
    engine = await Engine.start(dataDir);
    engine.wantCancel(true);
    await expect(engine.query('VACUUM large', [], { isCancellable: true })).rejects.toMatchObject({ code: '57014' });
    expect(await one('SELECT count(*)::integer FROM large')).toBe(100_000);
    engine.wantCancel(false);
    expect(await engine.query('VACUUM large', [], { isCancellable: true })).toMatchObject({ command: 'VACUUM' });
  });
});
