import { pipeline } from 'node:stream/promises';
import { Controller, Res } from '@nestjs/common';
import { auditApi as api } from '@spillway/contract';
import { stringify } from 'csv-stringify';
import type { Response } from 'express';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { changeOf, revisionOf, Writer } from '../changes/writer.js';
import { AuditLog } from './audit-log.js';
import { planRevert } from './plan-revert.js';

const CSV_COLUMNS = [
  'id',
  'at',
  'actor',
  'action',
  'service',
  'key',
  'reason',
  'before',
  'after',
  'details',
  'revision',
  'emergency',
];

@Controller()
export class AuditController {
  constructor(
    private readonly log: AuditLog,
    private readonly writer: Writer,
  ) {}

  @Serve(api.list)
  list(@Checked() { actor, env, query }: Call<typeof api.list>): Answer<typeof api.list> {
    return this.log.page(actor, env, query);
  }

  @Serve(api.listAccess)
  listAccess(@Checked() { actor, query }: Call<typeof api.listAccess>): Answer<typeof api.listAccess> {
    return this.log.page(actor, null, query);
  }

  @Serve(api.exportCsv)
  async exportCsv(
    @Checked() { actor, env, query }: Call<typeof api.exportCsv>,
    @Res() response: Response,
  ): Promise<void> {
    // The byte order mark makes Excel read UTF-8, and the escape keeps a reason that starts with = from running as a
    // formula.
    const csv = stringify({
      columns: CSV_COLUMNS,
      header: true,
      bom: true,
      escape_formulas: true,
      cast: { boolean: String },
    });
    await pipeline(this.log.entries(actor, env, query), csv, response.attachment(`audit-${env}.csv`));
  }

  @Serve(api.revert)
  async revert(@Checked() call: Call<typeof api.revert>): Answer<typeof api.revert> {
    const receipt = await this.writer.commit(changeOf(call), planRevert(call.id, call.body.overwrite ?? false));
    return {
      revisions: receipt.revisions,
      revision: receipt.result === null ? null : revisionOf(receipt, receipt.result),
    };
  }
}
