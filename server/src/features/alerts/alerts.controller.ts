import { Controller } from '@nestjs/common';
import { alertsApi as api, type Alert, type AlertDelivery } from '@spillway/contract';
import { DataSource } from 'typeorm';
import { visibleServices } from '../../platform/actor.js';
import { equalTo, newestFirst } from '../../platform/database/newest-first.js';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { ALERT_COLUMNS } from './dispatcher.js';

const DEFAULT_PAGE = 100;

type DeliveryRow = Omit<AlertDelivery, 'at' | 'nextAttemptAt'> & { at: Date; nextAttemptAt: Date | null };

@Controller()
export class AlertsController {
  constructor(private readonly database: DataSource) {}

  @Serve(api.list)
  async list(@Checked() { actor, env, query }: Call<typeof api.list>): Answer<typeof api.list> {
    const { service, from, to, limit = DEFAULT_PAGE } = query;
    const search = { table: 'alerts', indexed: equalTo({ env }), from, to, limit };
    const filters = [env, visibleServices(actor, env), service, from && new Date(from), to && new Date(to)];
    const items = await newestFirst(this.database.manager, search, ({ lowest, highest }, most) =>
      this.database.query<Alert[]>(
        `SELECT ${ALERT_COLUMNS} FROM alerts
         WHERE env = $1 AND ($2::text[] IS NULL OR audience <@ $2) AND ($3::text IS NULL OR $3 = ANY (audience))
           AND ($4::timestamptz IS NULL OR alerts.at >= $4) AND ($5::timestamptz IS NULL OR alerts.at <= $5)
           AND alerts.id BETWEEN $6 AND $7
         ORDER BY alerts.id DESC LIMIT $8`,
        [...filters, lowest, highest, most],
      ),
    );
    return { items };
  }

  @Serve(api.listDeliveries)
  async listDeliveries(@Checked() { query }: Call<typeof api.listDeliveries>): Answer<typeof api.listDeliveries> {
    const rows = await this.database.query<DeliveryRow[]>(
      `SELECT sent.id, name AS destination, at, status, attempts, next_attempt_at AS "nextAttemptAt", last_error AS "lastError",
         (SELECT count(*)::integer FROM alert_queue WHERE delivery = sent.id) AS alerts
       FROM alert_deliveries AS sent JOIN alert_destinations ON alert_destinations.id = destination ORDER BY at DESC LIMIT $1`,
      [query.limit ?? DEFAULT_PAGE],
    );
    return {
      items: rows.map((row) => ({
        ...row,
        at: row.at.toISOString(),
        nextAttemptAt: row.nextAttemptAt?.toISOString() ?? null,
      })),
    };
  }
}
