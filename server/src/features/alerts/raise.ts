import type { Alert } from '@spillway/contract';
import type { EntityManager } from 'typeorm';
import { serverDate } from '../../platform/clock/server-time.js';

export interface NewAlert extends Omit<Alert, 'id' | 'at'> {
  /** The services that a person must see to be shown it. None means all who see any part of the environment. */
  audience: string[];
  /** An alert is raised only once under this name. */
  once?: string;
}

/** Stores alerts and queues them for each destination that wants them, in one statement. Gives those that were new. */
export async function raise(
  manager: EntityManager,
  alerts: readonly NewAlert[],
): Promise<Pick<Alert, 'env' | 'service'>[]> {
  if (alerts.length === 0) return [];
  return manager.query(
    `WITH raised AS (
       INSERT INTO alerts (type, env, service, key, message, audience, once, at)
       SELECT type, env, service, key, message, audience, md5(once), $2 FROM json_to_recordset($1)
         AS given (type text, env text, service text, key text, message text, audience text[], once text)
       ON CONFLICT (once) DO NOTHING RETURNING id, type, env, service
     ), queued AS (
       INSERT INTO alert_queue (alert, destination)
       SELECT raised.id, wants.id FROM raised JOIN (SELECT * FROM alert_destinations FOR KEY SHARE) AS wants
         ON coalesce(wants.env = raised.env, true) AND coalesce(raised.type = ANY (wants.types), true)
     )
     SELECT env, service FROM raised`,
    // Instances supply some of the text, and PostgreSQL can store neither a NUL nor half a surrogate pair.
    [
      JSON.stringify(alerts.map((alert) => ({ ...alert, message: alert.message.replace(/[\p{Cc}\p{Cs}]/gu, ' ') }))),
      serverDate(),
    ],
  );
}
