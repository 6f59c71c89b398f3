import type { MigrationInterface, QueryRunner } from 'typeorm';

const IS_TRIP = `'closed' IN (move->>'from', move->>'to')`;

/** So that no page of history, and no look for what is past its age, reads a whole table. */
const INDEXES = {
  breaker_transitions_by_service: 'breaker_transitions (env, service, id)',
  breaker_trips_by_env: `breaker_transitions (env, id) WHERE ${IS_TRIP}`,
  breaker_trips_by_service: `breaker_transitions (env, service, id) WHERE ${IS_TRIP}`,
  audit_by_kind: 'audit (env, kind, id)',
  audit_of_access: 'audit (id) WHERE env IS NULL',
  alerts_by_time: 'alerts (at)',
  alert_deliveries_by_time: 'alert_deliveries (at)',
  revisions_by_time: 'revisions (changed_at)',
  idempotency_by_time: 'idempotency (at)',
};

export class HistoryIndexes implements MigrationInterface {
  readonly name = 'HistoryIndexes1798620000000';

  async up(runner: QueryRunner): Promise<void> {
    for (const [name, definition] of Object.entries(INDEXES))
      await runner.query(`CREATE INDEX ${name} ON ${definition}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP INDEX ${Object.keys(INDEXES).join(', ')}`);
  }
}
