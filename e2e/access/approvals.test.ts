import { approvalsApi, auditApi, canariesApi, environmentsApi, plansApi } from '@spillway/contract';
import { ruleFilesApi, rulesApi, switchesApi, type Rule } from '@spillway/contract';
import { beforeAll, describe, expect, it } from 'vitest';
import { folderOf, runCli } from '../support/cli.js';
import { connectRaw } from '../support/raw-instance.js';
import { startServer, type TestServer } from '../support/server.js';
import { Browser, grant, join, tokenOf } from './browser.js';

const env = 'production';
const service = 'payment';
const EDITOR = [grant('editor', env, service)];
const [OLD, NEW] = [{ timeout: '1s' }, { timeout: '300ms' }];

let server: TestServer;
let ana: Browser;
let bo: Browser;

const at = (key: string) => ({ env, service, key });
const read = (key: string) => server.call(rulesApi.get, at(key));
const approve = (caller: Browser, id: string, headers = {}) =>
  caller.send(approvalsApi.approve, { env, id, body: {} }, headers);
const put = (caller: Browser, key: string, rule: Rule, expectedVersion = 1, headers = {}) =>
  caller.send(rulesApi.put, { ...at(key), body: { rule, expectedVersion, reason: 'it is slow' } }, headers);

async function ask(key: string, rule: Rule = NEW, caller = ana): Promise<string> {
  const { status, body } = await put(caller, key, rule);
  expect([status, body]).toEqual([202, { approval: { id: expect.any(String) } }]);
  return body.approval.id;
}

beforeAll(async () => {
  server = await startServer();
  [ana, bo] = await Promise.all([join(server, 'ana@example.com', EDITOR), join(server, 'bo@example.com', EDITOR)]);
  for (const key of ['plain', 'own', 'stale', 'retried', 'refused', 'raced', 'held', 'tried', 'late', 'killed']) {
    await server.putRule(service, key, OLD);
  }
  await server.call(environmentsApi.protect, { env, body: { protected: true, reason: 'real money' } });
});

describe('a change of definition in a protected environment', () => {
  it('reaches no instance until a second person approves it', async () => {
    const instance = await connectRaw(server.url, { token: await server.sdkToken(service) });
    const { notices } = await bo.openLive();
    const id = await ask('plain');
    expect(await read('plain')).toMatchObject({ rule: OLD, version: 1 });
    await expect.poll(() => notices).toContainEqual({ topic: 'approval', env, service });
    expect((await bo.send(approvalsApi.get, { env, id })).body).toMatchObject({
      ...{ status: 'pending', requestedBy: 'ana@example.com', services: [service], obstacle: null },
      changes: [{ kind: 'rule', service, key: 'plain', before: OLD, after: NEW }],
    });

    const revision = (instance.snapshots[0]?.revision ?? 0) + 1;
    expect((await approve(bo, id)).body).toEqual({ revisions: [{ service, revision }] });
    await expect.poll(() => instance.snapshots.map((snapshot) => snapshot.revision)).toEqual([revision - 1, revision]);
    instance.socket.close();
    expect(await read('plain')).toMatchObject({ rule: NEW, version: 2 });
    expect((await server.call(auditApi.list, { env, query: { service, limit: 3 } })).items).toMatchObject([
      {
        action: 'rule.update',
        actor: 'ana@example.com',
        reason: 'it is slow',
        details: { approvedBy: 'bo@example.com' },
      },
      { action: 'approval.approve', actor: 'bo@example.com' },
      { action: 'approval.request', actor: 'ana@example.com' },
    ]);
  });

  it("cannot be approved by its author, the author's tokens, an operator or a token that is nobody's", async () => {
    const token = await tokenOf(ana, EDITOR);
    const tokensToken = await tokenOf(token, EDITOR);
    const operator = await tokenOf(bo, [grant('operator', env, service)]);
    const nobodys = new Browser(server.url, server.adminToken);
    for (const id of [await ask('own'), await ask('own', NEW, token)]) {
      for (const caller of [ana, token, tokensToken, operator, nobodys]) {
        expect((await approve(caller, id)).status).toBe(403);
      }
    }
    expect((await approve(await tokenOf(bo, EDITOR), await ask('own'))).status).toBe(200);
  });

  it('is refused once what it changes has moved on', async () => {
    const [first, second] = [await ask('stale'), await ask('stale', { timeout: '5s' })];
    await approve(bo, first);
    const { status, body } = await approve(bo, second);
    expect([status, body.detail]).toEqual([409, expect.stringContaining('rule of payment/stale has changed')]);
    expect((await bo.send(approvalsApi.get, { env, id: second })).body.obstacle).toBe(body.detail);
    expect((await read('stale')).rule).toEqual(NEW);
  });

  it('is one request however often it is sent, and is applied once', async () => {
    const retry = () => put(ana, 'retried', NEW, 1, { 'idempotency-key': 'ask' });
    const { body } = await retry();
    expect(await ask('retried')).toBe(body.approval.id);
    const approval = () => approve(bo, body.approval.id, { 'idempotency-key': 'approve' });
    expect((await approval()).body).toEqual((await approval()).body);
    expect(await retry()).toMatchObject({ status: 202, body });

    const id = await ask('raced');
    const race = await Promise.all([approve(bo, id), approve(bo, id), approve(bo, id)]);
    expect(race.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    expect([(await read('retried')).version, (await read('raced')).version]).toEqual([2, 2]);
  });

  it('can be rejected or withdrawn, for good', async () => {
    for (const [caller, status] of [
      [bo, 'rejected'],
      [ana, 'withdrawn'],
    ] as const) {
      const id = await ask('refused');
      const { body } = await caller.send(approvalsApi.reject, { env, id, body: { reason: 'not now' } });
      expect(body).toMatchObject({ status, decision: { reason: 'not now' } });
      expect((await approve(bo, id)).status).toBe(409);
    }
    expect((await read('refused')).version).toBe(1);
  });

  it('is checked when it is asked for, and again when it is approved', async () => {
    expect((await put(ana, 'held', NEW, 7)).status).toBe(409);
    const remove = () => ana.send(rulesApi.remove, { ...at('held'), body: { expectedVersion: 1, reason: 'unused' } });
    const { id } = (await remove()).body.approval;
    await server.call(switchesApi.degrade, { ...at('held'), body: { reason: 'outage' } });
    expect([(await remove()).status, (await approve(bo, id)).status]).toEqual([409, 409]);
    expect((await bo.send(approvalsApi.get, { env, id })).body.status).toBe('pending');
  });

  it('waits whichever way it comes', async () => {
    const reason = 'test';
    const latest = async () => (await server.call(auditApi.list, { env, query: { key: 'plain' } })).items[0];
    // The latest edit is reverted at once. It is the revert of that revert which must wait.
    await ana.send(auditApi.revert, { env, id: (await latest()).id, body: { reason } });
    const entry = await latest();
    const services = [{ service, rules: [{ key: 'filed', rule: NEW }], settings: [{ key: 'pageSize', value: 20 }] }];
    const plan = { steps: [{ degrade: { keys: [{ service, key: 'plain' }] } }] };
    const replies = [
      await ana.send(auditApi.revert, { env, id: entry?.id ?? '', body: { reason } }),
      await ana.send(ruleFilesApi.apply, { env, body: { services, reason } }),
      await ana.send(plansApi.put, { env, plan: 'night', body: { plan, expectedVersion: 0, reason } }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([202, 202, 202]);
    for (const { body } of replies) expect((await approve(bo, body.approval.id)).status).toBe(200);
    expect([(await read('plain')).rule, (await read('filed')).rule]).toEqual([NEW, NEW]);
    expect((await server.call(plansApi.list, { env })).items).toMatchObject([{ name: 'night' }]);
    expect((await ana.send(ruleFilesApi.apply, { env, body: { services, reason } })).status).toBe(200);
  });

  it("shows a canary as the rule's diff, and starts its clock on approval", async () => {
    const start = async (key: string) =>
      (await ana.send(canariesApi.startRule, { ...at(key), body: { rule: NEW, expectedVersion: 1, reason: 'try' } }))
        .body.approval.id;
    const [id, late] = [await start('tried'), await start('late')];
    expect((await bo.send(approvalsApi.get, { env, id })).body.changes).toMatchObject([{ before: OLD, after: NEW }]);
    await approve(bo, await ask('late', { timeout: '5s' }));
    expect((await approve(bo, late)).status).toBe(409);

    const approvedAt = Date.now();
    await approve(bo, id);
    const [canary] = (await server.call(canariesApi.list, { env })).items;
    expect(Date.parse(canary?.nextStepAt ?? '')).toBeGreaterThanOrEqual(approvedAt + 60_000 - 5);
    const rollback = await ana.send(canariesApi.steerRule, {
      ...at('tried'),
      body: { command: 'rollback', reason: 'bad' },
    });
    expect(rollback.status).toBe(200);
  });
});

it('lets an emergency action through at once, and flags it', async () => {
  expect((await ana.send(switchesApi.degrade, { ...at('killed'), body: { reason: 'outage' } })).status).toBe(200);
  const { items } = await server.call(auditApi.list, { env, query: { key: 'killed' } });
  expect(items.map(({ action, emergency }) => [action, emergency])).toEqual([
    ['degrade', true],
    ['rule.create', false],
  ]);
});

it('asks, shows, approves and rejects from the command line', async () => {
  const [author, reviewer] = await Promise.all([tokenOf(ana, EDITOR), tokenOf(bo, EDITOR)]);
  const cli = (caller: Browser, ...args: string[]) => runCli([...args, '--token', caller.token ?? ''], { server });
  const folder = folderOf({ 'payment.yaml': 'service: payment\nrules:\n  typed:\n    timeout: 250ms\n' });

  const applied = await cli(author, 'apply', folder, '--reason', 'from git');
  const [, id = ''] = /spillway approve (\d+)/.exec(applied.stderr) ?? [];
  expect([applied.code, applied.stderr]).toEqual([8, expect.stringContaining('Not applied yet')]);
  const [listed, unread, own] = await Promise.all([
    cli(reviewer, 'approvals'),
    cli(reviewer, 'approve', id),
    cli(author, 'approve', id, '--yes'),
  ]);
  expect(listed.stdout).toMatch(new RegExp(`^${id} +pending .* payment +from git$`, 'm'));
  expect([unread.code, unread.stderr]).toEqual([2, expect.stringContaining('+ timeout: "250ms"')]);
  expect(own.code).toBe(5);
  expect((await cli(reviewer, 'approve', id, '--yes')).code).toBe(0);
  expect((await read('typed')).rule).toEqual({ timeout: '250ms' });
  expect((await cli(reviewer, 'reject', await ask('typed'), '--reason', 'no')).stdout).toMatch(
    /was rejected by ci \(token of bo/,
  );
});
