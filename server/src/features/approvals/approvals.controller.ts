import { Controller } from '@nestjs/common';
import { approvalsApi as api, type Approval, type ApprovalSummary } from '@spillway/contract';
import { DataSource } from 'typeorm';
import { edit, type Edit, type ChangeContext } from '../../model/document.js';
import type { Actor } from '../../platform/actor.js';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { changeOf, Writer } from '../changes/writer.js';
import { ApprovalGate } from './approval-gate.js';
import type { ApprovalRow } from './approval-row.js';
import { decide, findApproval, kindOf, listApprovals, movedSteps } from './approval-store.js';
import { isOwn, obstacleToApproving, obstacleToDeciding } from './obstacles.js';

function summaryFor(actor: Actor, request: ApprovalRow): ApprovalSummary {
  const { id, status, reason, services, changeCount, decision } = request;
  const asked = { requestedBy: request.author.name, requestedAt: request.requestedAt.toISOString() };
  return { id, status, ...asked, reason, services, changeCount, decision, isOwn: isOwn(actor, request) };
}

function changesOf({ writes }: ApprovalRow): Approval['changes'] {
  return writes
    .filter((write) => !write.bookkeeping)
    .map((write) => {
      const { kind, service, key, before, after } = write.leadsTo ?? write;
      return { kind, action: write.action, service: service || null, key: key || null, before, after };
    });
}

function editsOf({ id, writes, requestedAt }: ApprovalRow, { actor, now }: ChangeContext): Edit[] {
  return writes.map((write) => {
    const kind = kindOf(write);
    const value =
      write.after !== null && kind.delay ? kind.delay(write.after, now - requestedAt.getTime()) : write.after;
    const details = { ...write.details, approval: id, approvedBy: actor.name };
    return edit(kind, write, value, {
      action: write.action,
      reason: write.reason,
      bookkeeping: write.bookkeeping,
      details,
    });
  });
}

@Controller()
export class ApprovalsController {
  constructor(
    private readonly database: DataSource,
    private readonly gate: ApprovalGate,
    private readonly writer: Writer,
  ) {}

  @Serve(api.list)
  async list(@Checked() { actor, env, query }: Call<typeof api.list>): Answer<typeof api.list> {
    const requests = await listApprovals(this.database.manager, actor, env, query.status);
    return { items: requests.map((request) => summaryFor(actor, request)) };
  }

  @Serve(api.get)
  async get(@Checked() { actor, env, id }: Call<typeof api.get>): Answer<typeof api.get> {
    const { manager } = this.database;
    const request = await findApproval(manager, actor, env, id);
    const obstacle = obstacleToApproving(actor, request, await movedSteps(manager, request));
    return { ...summaryFor(actor, request), changes: changesOf(request), obstacle: obstacle?.message ?? null };
  }

  @Serve(api.approve)
  async approve(@Checked() call: Call<typeof api.approve>): Answer<typeof api.approve> {
    const { actor, env, id, idempotency } = call;
    const change = { actor, env, idempotency, reason: call.body.reason ?? 'Approved' };
    const { revisions, result } = await this.writer.commit(change, async ({ manager }, context) => {
      const request = await findApproval(manager, actor, env, id);
      const obstacle = obstacleToApproving(actor, request, await movedSteps(manager, request));
      if (obstacle) throw obstacle;
      await decide(manager, request, 'approved', context);
      const { author, reason, services } = request;
      return { edits: editsOf(request, context), approves: { ...author, reason }, result: services };
    });
    this.gate.notify(env, result);
    return { revisions };
  }

  @Serve(api.reject)
  async reject(@Checked() call: Call<typeof api.reject>): Answer<typeof api.reject> {
    const { actor, env, id } = call;
    const { result } = await this.writer.commit(changeOf(call), async ({ manager }, context) => {
      const request = await findApproval(manager, actor, env, id);
      const obstacle = obstacleToDeciding(actor, request);
      if (obstacle) throw obstacle;
      await decide(manager, request, isOwn(actor, request) ? 'withdrawn' : 'rejected', context);
      return { edits: [], result: summaryFor(actor, request) };
    });
    this.gate.notify(env, result.services);
    return result;
  }
}
