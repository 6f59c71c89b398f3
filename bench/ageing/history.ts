// Writes what a month leaves in the database, in the order of time.
import type { DataSource } from 'typeorm';
import { MinuteRows, type HistoryRow } from '../../server/src/features/metrics/history-rows.js';
import { floorTo, MINUTE } from '../../server/src/features/metrics/ticks.js';
import { busySecond, frameOf } from '../automation/traffic.js';

export const SERVICES = Array.from({ length: 10 }, (_, index) => `service-${index}`);
export const KEYS = Array.from({ length: 20 }, (_, index) => `key-${index}`);
/** The key whose dependency is dead. */
export const DEAD = { service: 'service-0', key: 'key-0' };

const HOUR = 3600;
const HOURS_OF_METRICS = 14 * 24;
const INSTANCES = JSON.stringify(['checkout-7:4312']);

function busyMinute(): HistoryRow[] {
  const minute = new MinuteRows(0);
  const reports = (): ReturnType<typeof busySecond>[] => KEYS.map((key) => busySecond(key));
  minute.add(Array.from({ length: MINUTE }, (_, second) => frameOf('', second, reports())));
  return [...minute.batches(KEYS.length)].flat();
}

async function writeMetrics(database: DataSource, rows: HistoryRow[], from: number, seconds: number): Promise<void> {
  await database.query(
    `INSERT INTO metric_history (env, service, key, resolution, start, data)
     SELECT 'production', service, key, resolution, start, data
     FROM generate_series($1::bigint, $2::bigint, ${MINUTE}) AS start, LATERAL (
       SELECT * FROM unnest($3::text[]) AS service, unnest($4::text[], $5::smallint[], $6::text[]) AS given (key, resolution, data)
       WHERE start > 0 OFFSET 0) AS minute`,
    [
      from,
      from + seconds - 1,
      SERVICES,
      ...(['key', 'resolution', 'data'] as const).map((name) => rows.map((row) => row[name])),
    ],
  );
}

/** An open breaker's probes, which fail. One move in a thousand is a trip. */
async function writeTransitions(database: DataSource, from: number, perHour: number): Promise<void> {
  await database.query(
    `INSERT INTO breaker_transitions (at, env, service, key, count, move)
     SELECT to_timestamp($1 + n * ${HOUR}.0 / $2), 'production', $3, $4, 1, ('{' || CASE
       WHEN n % 1000 = 0 THEN '"from":"closed","to":"open","reason":"errorRate"'
       WHEN n % 2 = 0 THEN '"from":"half-open","to":"open","reason":"probeFailed"'
       ELSE '"from":"open","to":"half-open","reason":"waited"'
     END || ',"measured":null,"threshold":null,"instances":${INSTANCES}}')::json
     FROM generate_series(0, $2::integer - 1) AS n`,
    [from, perHour, DEAD.service, DEAD.key],
  );
}

/** A trigger's step every 25 s, each with its audit entry and its alert. */
async function writeSteps(database: DataSource, from: number): Promise<void> {
  await database.query(
    `WITH entries AS (
       INSERT INTO audit (at, env, service, kind, key, action, actor, actor_kind, reason, after, emergency)
       SELECT to_timestamp(second), 'production', $2, 'trigger-hold', $3, 'trigger.degrade', 'trigger', 'automation',
         'Degrade to 20%: errorRate is 62% on 140 calls (> 30%), for 1m', '{"percent":20}', false
       FROM generate_series($1::bigint, $1::bigint + ${HOUR - 1}, 25) AS second RETURNING *
     )
     INSERT INTO alerts (at, type, env, service, key, message, audience)
     SELECT at, 'automatic-change', env, service, key, reason, ARRAY[service] FROM entries`,
    [from, DEAD.service, DEAD.key],
  );
}

export async function age(database: DataSource, days: number): Promise<void> {
  const end = floorTo(Date.now() / 1000, MINUTE);
  const rows = busyMinute();
  const minutesOnly = rows.filter(({ resolution }) => resolution === MINUTE);
  for (let hoursAgo = Math.ceil(days * 24); hoursAgo > 0; hoursAgo--) {
    const from = end - hoursAgo * HOUR;
    await writeSteps(database, from);
    if (hoursAgo > HOURS_OF_METRICS) continue;
    await writeTransitions(database, from, hoursAgo <= 24 ? 4 * HOUR : HOUR / 5);
    if (hoursAgo > 1) await writeMetrics(database, minutesOnly, from, HOUR);
    else for (let at = from; at < end; at += 5 * MINUTE) await writeMetrics(database, rows, at, 5 * MINUTE);
  }
}
