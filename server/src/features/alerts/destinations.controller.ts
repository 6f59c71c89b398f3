import { randomBytes, randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { alertsApi as api, type Alert, type BodyOf, type Destination } from '@spillway/contract';
import { DataSource, type EntityManager } from 'typeorm';
import * as z from 'zod';
import { serverDate } from '../../platform/clock/server-time.js';
import { conflict, invalidField, notFound } from '../../platform/http/problem.js';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { appendAudit, plainAuditRow } from '../changes/audit-row.js';
import { transactOnce } from '../changes/idempotency.js';
import { Catalog } from '../environments/catalog.js';
import { whyRefused } from './address-check.js';
import { DestinationRow } from './destination-row.js';
import { Sender } from './sender.js';

function toDestination({ id, name, kind, url, secret, env, types }: DestinationRow): Destination {
  return { id, name, kind, origin: new URL(url).origin, signed: secret !== null, env, types };
}

function toRow({ name, kind, url, secret, env, types }: BodyOf<typeof api.addDestination>): DestinationRow {
  const { hostname, username, href } = new URL(url);
  const refusal =
    username === '' ? whyRefused(hostname) : 'must not hold a user name or password, which would not be sent';
  if (refusal !== undefined) throw invalidField('url', refusal);
  if (secret !== undefined && kind !== 'dingtalk' && kind !== 'feishu')
    throw invalidField('secret', 'is only for DingTalk and Feishu');
  const signing = kind === 'webhook' ? `whsec_${randomBytes(32).toString('base64')}` : secret;
  const optional = { secret: signing ?? null, env: env ?? null, types: types ?? null };
  return Object.assign(new DestinationRow(), { id: randomUUID(), name, kind, url: href, ...optional });
}

async function requireDestination(manager: EntityManager, id: string): Promise<DestinationRow> {
  const row = z.uuid().safeParse(id).success ? await manager.findOneBy(DestinationRow, { id }) : null;
  if (row === null) throw notFound('There is no such destination');
  return row;
}

@Controller()
export class DestinationsController {
  constructor(
    private readonly catalog: Catalog,
    private readonly database: DataSource,
    private readonly sender: Sender,
  ) {}

  @Serve(api.listDestinations)
  async list(): Answer<typeof api.listDestinations> {
    return { items: (await this.database.manager.find(DestinationRow, { order: { name: 'ASC' } })).map(toDestination) };
  }

  @Serve(api.addDestination)
  async add(@Checked() call: Call<typeof api.addDestination>): Answer<typeof api.addDestination> {
    const { actor, body } = call;
    const row = toRow(body);
    const after = toDestination(row);
    if (row.env !== null) await this.catalog.requireEnvironment(row.env);
    return transactOnce(this.database, call, async (manager) => {
      const inserted = await manager
        .createQueryBuilder()
        .insert()
        .into(DestinationRow)
        .values(row)
        .orIgnore()
        .returning('id')
        .execute();
      if ((inserted.raw as unknown[]).length === 0) throw conflict(`There is already a destination named ${row.name}`);
      await appendAudit(manager, [
        plainAuditRow(actor, { action: 'destination.create', key: row.name, reason: 'Added', after }),
      ]);
      return row.kind === 'webhook' && row.secret !== null ? { ...after, secret: row.secret } : after;
    });
  }

  @Serve(api.removeDestination)
  async remove(@Checked() call: Call<typeof api.removeDestination>): Answer<typeof api.removeDestination> {
    const { actor, id } = call;
    await transactOnce(this.database, call, async (manager) => {
      const before = toDestination(await requireDestination(manager, id));
      await manager.delete(DestinationRow, { id });
      await appendAudit(manager, [
        plainAuditRow(actor, { action: 'destination.delete', key: before.name, reason: 'Removed', before }),
      ]);
    });
    return {};
  }

  @Serve(api.testDestination)
  async test(@Checked() { actor, id }: Call<typeof api.testDestination>): Answer<typeof api.testDestination> {
    const message = `This is a test, sent by ${actor.name}`;
    const alert: Alert = {
      id: '0',
      at: serverDate().toISOString(),
      type: 'automatic-change',
      env: 'test',
      service: null,
      key: null,
      message,
    };
    const failure = await this.sender.send(await requireDestination(this.database.manager, id), {
      id: randomUUID(),
      alerts: [alert],
    });
    return { delivered: failure === undefined, error: failure?.why ?? null };
  }
}
