import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Alert } from '@spillway/contract';
import { DataSource } from 'typeorm';
import { serverDate } from '../../platform/clock/server-time.js';
import { Timekeeper } from '../../platform/clock/timekeeper.js';
import { Leadership } from '../../platform/cluster/leadership.js';
import { log } from '../../platform/log.js';
import { Live } from '../live/live.js';
import type { Target } from './channel-formats.js';
import { send, SEND_PATIENCE_MS } from './send.js';

const LOOK_EVERY_MS = 1000;
/** At most 12 messages a minute to a destination, where DingTalk and WeCom take 20. */
const QUIET_MS = 5000;
const MOST_ALERTS_IN_A_MESSAGE = 500;
const MOST_ATTEMPTS = 20;
const LONGEST_BACKOFF_MS = 300_000;

interface Claimed extends Target {
  id: string;
  attempts: number;
}

export const ALERT_COLUMNS = `alerts.id::text, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS at, type, env, service, key, message`;

/** How long to wait after a failed attempt, or undefined to give up: about an hour after the first. */
function backoffMs(attempts: number): number | undefined {
  return attempts >= MOST_ATTEMPTS ? undefined : Math.min(QUIET_MS * 2 ** (attempts - 1), LONGEST_BACKOFF_MS);
}

/** Sends what is queued, at least once. A destination has one message under way, and what comes meanwhile is grouped. */
@Injectable()
export class Dispatcher implements OnModuleInit {
  constructor(
    private readonly database: DataSource,
    private readonly leadership: Leadership,
    private readonly live: Live,
    private readonly timekeeper: Timekeeper,
  ) {}

  onModuleInit(): void {
    this.timekeeper.onStep(async ({ ms }, manager) => {
      await manager.query(
        `WITH retries AS (UPDATE alert_deliveries SET next_attempt_at = next_attempt_at + $1::interval WHERE status = 'pending')
         UPDATE alert_destinations SET quiet_until = quiet_until + $1::interval`,
        [`${ms} ms`],
      );
    });
    this.leadership.every('send alerts', LOOK_EVERY_MS, async () => {
      await this.group();
      // Not awaited, by this loop or by a shutdown: a receiver that hangs holds up nobody. Its claim runs out instead.
      for (const claimed of await this.claim()) {
        this.deliver(claimed).catch((error: unknown) => log.warn({ err: error }, 'could not record a delivery'));
      }
    });
  }

  private async group(): Promise<void> {
    await this.database.query(
      `WITH opened AS (
         INSERT INTO alert_deliveries (destination, at, next_attempt_at)
         SELECT id, $2, $2 FROM alert_destinations WHERE quiet_until <= $2
           AND id IN (SELECT destination FROM alert_queue WHERE delivery IS NULL)
         ON CONFLICT (destination) WHERE status = 'pending' DO NOTHING RETURNING id, destination
       )
       UPDATE alert_queue SET delivery = opened.id FROM opened
       WHERE alert_queue.destination = opened.destination AND alert IN (
         SELECT alert FROM alert_queue WHERE destination = opened.destination AND delivery IS NULL ORDER BY alert LIMIT $1)`,
      [MOST_ALERTS_IN_A_MESSAGE, serverDate()],
    );
  }

  private async claim(): Promise<Claimed[]> {
    const [claimed] = await this.database.query<[Claimed[]]>(
      `UPDATE alert_deliveries AS delivery SET attempts = attempts + 1, next_attempt_at = $2::timestamptz + $1::interval
       FROM alert_destinations AS target
       WHERE target.id = destination AND status = 'pending' AND next_attempt_at <= $2
       RETURNING delivery.id, attempts, kind, url, secret`,
      [`${SEND_PATIENCE_MS + QUIET_MS} ms`, serverDate()],
    );
    return claimed;
  }

  private async deliver({ id, attempts, ...target }: Claimed): Promise<void> {
    const alerts = await this.database.query<Alert[]>(
      `SELECT ${ALERT_COLUMNS} FROM alerts JOIN alert_queue ON alert = alerts.id WHERE delivery = $1 ORDER BY alerts.id`,
      [id],
    );
    const error = await send(target, { id, alerts });
    const retryMs = error === undefined ? undefined : backoffMs(attempts);
    const status = error === undefined ? 'delivered' : retryMs === undefined ? 'failed' : 'pending';
    await this.database.query(
      `WITH noted AS (
         UPDATE alert_deliveries SET status = $2, last_error = coalesce($3, last_error), next_attempt_at = $6::timestamptz + $4::interval
         WHERE id = $1 AND status = 'pending' RETURNING destination
       )
       UPDATE alert_destinations SET quiet_until = $6::timestamptz + $5::interval FROM noted WHERE id = noted.destination`,
      [id, status, error, retryMs && `${retryMs} ms`, `${QUIET_MS} ms`, serverDate()],
    );
    this.live.notify({ topic: 'alert', env: null, service: null });
  }
}
