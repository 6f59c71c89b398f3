import { Controller } from '@nestjs/common';
import { environmentsApi as api } from '@spillway/contract';
import { DataSource } from 'typeorm';
import type { Edit } from '../../model/document.js';
import { ALL_KINDS } from '../../model/kinds.js';
import { Timekeeper } from '../../platform/clock/timekeeper.js';
import { conflict } from '../../platform/http/problem.js';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { appendAudit, plainAuditRow } from '../changes/audit-row.js';
import { lockEnvironment } from '../changes/change-store.js';
import { DocumentReader } from '../changes/documents.js';
import { transactOnce } from '../changes/idempotency.js';
import { Writer } from '../changes/writer.js';
import { Instances } from '../delivery/instances.js';
import { Catalog } from '../environments/catalog.js';
import { Live } from '../live/live.js';
import { obstaclesTo } from './obstacles.js';

async function deletionsOf(documents: DocumentReader, service: string): Promise<Edit[]> {
  const stored = await documents.load(ALL_KINDS, { services: [service] });
  return ALL_KINDS.flatMap((kind) => {
    const deletion = { kind, service, value: null, role: kind.role, bookkeeping: kind.bookkeeping };
    const own = stored.all(kind).filter((document) => document.service === service);
    return own.map(({ key }) => ({ ...deletion, key, action: 'service.clear' }));
  });
}

@Controller()
export class ServiceRemovalController {
  constructor(
    private readonly catalog: Catalog,
    private readonly database: DataSource,
    private readonly instances: Instances,
    private readonly live: Live,
    private readonly timekeeper: Timekeeper,
    private readonly writer: Writer,
  ) {}

  @Serve(api.removeService)
  async remove(@Checked() call: Call<typeof api.removeService>): Answer<typeof api.removeService> {
    const { actor, env, service } = call;
    const { reason } = call.body;
    const connected = (await this.instances.records(call)).filter((record) => record.connected).length;
    await transactOnce(this.database, call, async (manager) => {
      const { isProtected } = await lockEnvironment(manager, env);
      // Making a token takes this lock too, so none can appear after the check below.
      await manager.query('SELECT FROM services WHERE env = $1 AND name = $2 FOR UPDATE', [env, service]);
      await this.catalog.requireService(call, manager);
      const now = await this.timekeeper.timeIn(manager);
      const documents = new DocumentReader(manager, env);
      const edits = await deletionsOf(documents, service);

      const obstacles = await obstaclesTo(documents, service, actor, now);
      if (connected > 0) obstacles.push(`Stop its connected instances (${connected})`);
      if (isProtected && edits.some(({ role, bookkeeping }) => role === 'editor' && !bookkeeping))
        obstacles.push(`Delete its rules and settings, which needs approval because ${env} is protected`);
      if (obstacles.length > 0) throw conflict([`${service} cannot be removed yet`, ...obstacles].join('. '));

      await this.writer.commitWithin(manager, env, { actor, reason, now }, () => Promise.resolve(edits));
      await manager.query('UPDATE services SET removed = true WHERE env = $1 AND name = $2', [env, service]);
      await appendAudit(manager, [plainAuditRow(actor, { env, service, action: 'service.remove', reason })]);
    });
    this.live.notify({ topic: 'service', env, service });
    return {};
  }
}
