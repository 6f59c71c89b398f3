import { MIGRATIONS } from '@spillway/migrations';
import { DataSource } from 'typeorm';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { AuditLog } from '../../server/src/features/audit/audit-log.js';
import { AuditRow } from '../../server/src/features/changes/audit-row.js';
import { Transitions } from '../../server/src/features/metrics/transitions.js';
import { automation } from '../../server/src/platform/actor.js';
import { MOST_ROWS_SCANNED } from '../../server/src/platform/database/newest-first.js';
import { createDatabase, lacksPostgres } from '../support/postgres.js';

const ROWS = 30_000;
const env = 'production';
const instant = (second) => new Date(Date.UTC(2030, 0, 1) + second * 1000).toISOString();
/** Row 77 was written while the clock was far ahead. */
const AT = `'${instant(0)}'::timestamptz + (CASE n WHEN 77 THEN 29500 ELSE n END) * interval '1 second'`;

const mostRowsRead = (plan) =>
  Math.max(
    (plan['Actual Rows'] + (plan['Rows Removed by Filter'] ?? 0)) * plan['Actual Loops'],
    ...(plan.Plans ?? []).map(mostRowsRead),
  );

describe.skipIf(lacksPostgres())('a page of a long history', () => {
  let database;

  beforeAll(async () => {
    const url = await createDatabase();
    database = new DataSource({ type: 'postgres', url, entities: [AuditRow], migrations: MIGRATIONS });
    await (await database.initialize()).runMigrations();
    await database.query(`
      INSERT INTO audit (at, env, service, kind, key, action, actor, actor_kind, reason, emergency)
      SELECT ${AT}, CASE WHEN n % 9000 > 0 THEN '${env}' END, 's' || n % 3, CASE n WHEN 5 THEN 'level' ELSE 'rule' END,
        'k' || n % 7, 'rule.update', 'ann', 'person', 'reason ' || n, false FROM generate_series(1, ${ROWS}) n;
      INSERT INTO breaker_transitions (at, env, service, key, count, move)
      SELECT ${AT}, '${env}', CASE n % 5000 WHEN 1 THEN 'quiet' ELSE 'loud' END, 'k', 1,
        json_build_object('to', 'open', 'from', CASE n % 1000 WHEN 1 THEN 'closed' ELSE 'half-open' END)
      FROM generate_series(1, ${ROWS}) n;
      ANALYZE`);
  });
  afterAll(() => database.destroy());

  /** Follows every page, and checks the rows against a plain query and each statement against the bound. */
  async function expectPages(readPage, plainSql) {
    const logged = vi.spyOn(database.logger, 'logQuery');
    const ids = [];
    let cursor;
    do {
      const { items, next } = await readPage(cursor);
      ids.push(...items.map(({ id }) => id));
      cursor = next;
    } while (cursor);
    const statements = [...logged.mock.calls];
    logged.mockRestore();

    expect(ids).toEqual((await database.query(`${plainSql} ORDER BY id DESC`)).map(({ id }) => id));
    expect(statements).not.toEqual([]);
    for (const [sql, values] of statements) {
      const [explained] = await database.query(`EXPLAIN (ANALYZE, FORMAT JSON) ${sql}`, values);
      // The planner may prefer a wider index where a filter matches a good share of the rows.
      expect(mostRowsRead(explained['QUERY PLAN'][0].Plan), sql).toBeLessThanOrEqual(4 * MOST_ROWS_SCANNED);
    }
  }

  it.each([
    [env, { text: 'no such words' }, 'false'],
    [env, { text: 'reason 12' }, `reason LIKE 'reason 12%'`],
    [env, { kind: 'level' }, `kind = 'level'`],
    [env, { service: 's1', key: 'k2' }, `service = 's1' AND key = 'k2'`],
    [env, { from: instant(29_000) }, `at >= '${instant(29_000)}'`],
    [env, { from: instant(100), to: instant(4500) }, `at BETWEEN '${instant(100)}' AND '${instant(4500)}'`],
    [env, { from: instant(ROWS + 1) }, 'false'],
    [null, {}, 'true'],
  ])('of the audit log of %s, by %j', (where, query, plain) =>
    expectPages(
      (cursor) => new AuditLog(database).page(automation('test'), where, { ...query, cursor, limit: 600 }),
      `SELECT id FROM audit WHERE env ${where ? `= '${where}'` : 'IS NULL'} AND ${plain}`,
    ),
  );

  it.each([
    [undefined, { only: 'trips', from: instant(0) }, `move->>'from' = 'closed'`],
    [undefined, { service: 'quiet' }, `service = 'quiet'`],
    [['quiet'], {}, `service = 'quiet'`],
    [undefined, { key: 'other' }, 'false'],
  ])('of the transitions of %j, by %j', (services, query, plain) =>
    expectPages(
      (cursor) => new Transitions(database).page(env, services, { ...query, cursor, limit: 20 }),
      `SELECT id FROM breaker_transitions WHERE ${plain}`,
    ),
  );
});
