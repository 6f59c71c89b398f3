import { environmentsApi, ruleFilesApi, rulesApi, settingsApi, switchesApi } from '@spillway/contract';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { folderOf, runCli } from '../support/cli.js';
import { connectRaw } from '../support/raw-instance.js';
import { startServer, type TestServer } from '../support/server.js';

const env = 'production';
const reason = 'test';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

const cli = (...args: string[]) => runCli(args, { server });
const withFile = (input: string, command: string, ...args: string[]) =>
  runCli([command, '-', ...args], { server, input });

async function rulesOf(service: string, from = env) {
  const { rules } = await server.call(ruleFilesApi.export, { env: from, service });
  return Object.fromEntries(rules.map(({ key, rule }) => [key, rule]));
}

it('previews, applies, and deletes only with --prune', async () => {
  await withFile('service: a\nrules: { x: { timeout: 1s }, y: {} }\nsettings: { size: 1 }', 'apply');
  const next = 'service: a\nrules: { x: { timeout: 2s } }';
  expect(await withFile(next, 'diff', '--exit-code')).toMatchObject({
    code: 7,
    stdout: expect.stringMatching(/~ rule a\/x\n +~ timeout: "1s" -> "2s"\n\? rule a\/y/),
  });
  expect(await rulesOf('a')).toEqual({ x: { timeout: '1s' }, y: {} });
  await withFile(next, 'apply');
  expect(await rulesOf('a')).toEqual({ x: { timeout: '2s' }, y: {} });
  expect((await withFile(next, 'apply', '--prune')).stdout).toContain('0 created, 0 updated, 2 deleted, 1 unchanged');
  expect(await rulesOf('a')).toEqual({ x: { timeout: '2s' } });
});

it('carries showValues and ignoreCode through diff, apply and export', async () => {
  const file = (rule: object) => JSON.stringify({ service: 'shown', rules: { x: rule } });
  const limit = { rate: '1/s', by: 'plan' };
  const rule = { limits: [{ ...limit, showValues: true }], ignoreCode: ['breaker'] };
  await withFile(file({ limits: [limit] }), 'apply');
  expect((await withFile(file(rule), 'diff')).stdout).toMatch(/showValues: true[^]*ignoreCode/);
  await withFile(file(rule), 'apply');
  expect(await rulesOf('shown')).toEqual({ x: rule });
  const exported = await cli('export', '--service', 'shown');
  expect(await withFile(exported.stdout, 'diff', '--exit-code')).toMatchObject({ code: 0 });
});

it('reaches an instance as one revision, however many rules change', async () => {
  const { socket, snapshots } = await connectRaw(server.url, { token: await server.sdkToken('many') });
  onTestFinished(() => void socket.close());
  // Larger than the body of any other call may be.
  const rules = Array.from({ length: 1200 }, (_, at) => `  k${at}: { description: ${'x'.repeat(1900)} }`);
  const { code, stdout } = await withFile(`service: many\nrules:\n${rules.join('\n')}`, 'apply', '--wait', '1m');
  expect([code, stdout]).toEqual([0, expect.stringContaining('revision 1: applied on 1 of 1')]);
  expect(snapshots.map(({ revision, keys }) => [revision, keys.length])).toEqual([
    [0, 0],
    [1, 1200],
  ]);
});

it('applies nothing to any service if one change is refused', async () => {
  const file = (size: string) =>
    `service: c\nsettings: { size: ${size} }\nsettingDetails: { size: { schema: { type: integer } } }`;
  const rules = (timeout: string) => `service: b\nrules: { x: { timeout: ${timeout} } }`;
  await cli('apply', folderOf({ 'b.yaml': rules('1s'), 'c.yaml': file('1') }));
  const refused = await cli('apply', folderOf({ 'b.yaml': rules('2s'), 'c.yaml': file('many') }));
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('c/size') });
  expect((await withFile(file('many'), 'diff')).stdout).toMatch(/would be refused: .*c\/size/);
  expect(await rulesOf('b')).toEqual({ x: { timeout: '1s' } });
});

it('never lifts a hold, by a change or by --prune', async () => {
  const path = { env, service: 'held', key: 'x' };
  await withFile('service: held\nrules: { x: { timeout: 1s } }', 'apply');
  await server.call(switchesApi.degrade, { ...path, body: { reason } });
  expect((await withFile('service: held\nrules: { x: { timeout: 2s } }', 'apply')).code).toBe(0);
  expect((await withFile('service: held\nrules: { x: {} }', 'diff')).stdout).not.toContain('refused');
  const shadowed = 'service: held\nrules: { x: { degrade: { mode: shadow } } }';
  expect((await withFile(shadowed, 'diff')).stdout).toContain('would be refused: held/x is degraded');
  expect((await withFile('service: held', 'diff', '--prune')).stdout).toContain('would be refused: held/x is held');
  expect(await withFile('service: held', 'apply', '--prune')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('held/x is held'),
  });
  expect(await server.call(rulesApi.get, path)).toMatchObject({ rule: { timeout: '2s' }, state: { percent: 100 } });
});

it("refuses to undo an operator's edit until told to keep or overwrite it", async () => {
  const file = (timeout: string) => `service: d\nrules: { x: { timeout: 1s }, y: { timeout: ${timeout} } }`;
  await withFile(file('1s'), 'apply');
  await server.putRule('d', 'x', { timeout: '9s' });
  expect(await withFile(file('2s'), 'apply')).toMatchObject({ code: 4, stderr: expect.stringContaining('rule d/x') });
  expect(await rulesOf('d')).toEqual({ x: { timeout: '9s' }, y: { timeout: '1s' } });
  await withFile(file('2s'), 'apply', '--keep-edits');
  expect(await rulesOf('d')).toEqual({ x: { timeout: '9s' }, y: { timeout: '2s' } });
  expect((await withFile(file('2s'), 'apply')).code).toBe(4);
  await withFile(file('2s'), 'apply', '--overwrite');
  expect(await rulesOf('d')).toEqual({ x: { timeout: '1s' }, y: { timeout: '2s' } });
});

it("refuses a service's first file if it would undo what was made by hand", async () => {
  await server.putRule('first', 'x', { timeout: '9s' });
  const file = 'service: first\nrules: { x: { timeout: 1s } }';
  expect((await withFile(file, 'diff')).stdout).toMatch(/would be refused: .*rule first\/x/);
  expect(await withFile(file, 'apply')).toMatchObject({ code: 4, stderr: expect.stringContaining('--overwrite') });
  expect(await rulesOf('first')).toEqual({ x: { timeout: '9s' } });
});

it.each(['yaml', 'json'])('changes nothing by applying an export as %s, which also adopts edits', async (format) => {
  const service = `round ${format}`;
  await withFile(`service: ${service}`, 'apply');
  await server.putRule(service, '__proto__', { limits: [{ rate: '5/h', by: 'userId' }], fallback: { value: null } });
  const body = {
    value: { a: ['007', null] },
    schema: { type: 'object' },
    description: 'd',
    expectedVersion: 0,
    reason,
  };
  await server.call(settingsApi.put, { env, service, key: '页面/size', body });
  const { stdout } = await cli('export', '--service', service, '--format', format);
  const applied = JSON.parse((await withFile(stdout, 'apply', '--prune', '--json')).stdout);
  expect(applied).toMatchObject({ changes: [], unchanged: 2, revisions: [{ revision: 2 }] });
  expect((await withFile(stdout.replace('5/h', '6/h'), 'apply')).stdout).toContain('1 updated');
});

it('compares environments and promotes rules, and settings only when asked', async () => {
  await server.call(environmentsApi.create, { body: { name: 'staging' } });
  await withFile(
    'service: e\nrules: { x: { timeout: 2s }, y: {} }\nsettings: { db: test }',
    'apply',
    '--env',
    'staging',
  );
  await withFile('service: e\nrules: { x: { timeout: 1s }, z: {} }\nsettings: { db: real }', 'apply');
  expect((await cli('compare', '--from', 'staging')).stdout).toContain('1 to create, 1 to update, 0 to delete');
  expect((await cli('compare', '--from', 'staging', '--settings')).stdout).toContain('value: "real" -> "test"');
  await cli('promote', '--from', 'staging', '--key', 'x', '--prune', '--reason', reason);
  expect(await rulesOf('e')).toEqual({ x: { timeout: '2s' }, z: {} });
  await cli('promote', '--from', 'staging', '--prune', '--reason', reason);
  expect(await rulesOf('e')).toEqual(await rulesOf('e', 'staging'));
  expect(await server.call(settingsApi.get, { env, service: 'e', key: 'db' })).toMatchObject({ value: 'real' });
});

it('applies and finds no drift during and after a kill of a key with no rule', async () => {
  const file = (timeout: string) => `service: killed\nrules: { x: { timeout: ${timeout} } }`;
  await withFile(file('1s'), 'apply');
  const { socket } = await connectRaw(server.url, { token: await server.sdkToken('killed') });
  onTestFinished(() => void socket.close());
  socket.emit('report', { keys: [{ key: 'unruled', ok: 1 }] });
  const key = { env, service: 'killed', key: 'unruled' };
  await expect.poll(() => server.call(switchesApi.degrade, { ...key, body: { reason } })).toBeDefined();

  expect((await withFile(file('2s'), 'apply', '--prune')).code).toBe(0);
  expect(await rulesOf('killed')).toEqual({ x: { timeout: '2s' }, unruled: {} });
  expect((await server.call(rulesApi.get, key)).state.percent).toBe(100);
  await server.call(switchesApi.restore, { ...key, body: { reason } });
  expect((await withFile(file('2s'), 'diff', '--prune', '--exit-code')).code).toBe(0);
});

it('refuses a write whose preview is out of date', async () => {
  const services = [{ service: 'f', rules: [{ key: 'x', rule: { timeout: '1s' } }], settings: [] }];
  const { fingerprint } = await server.call(ruleFilesApi.diff, { env, body: { services } });
  await server.putRule('f', 'x', { timeout: '9s' });
  const applying = server.call(ruleFilesApi.apply, { env, body: { services, fingerprint, reason } });
  await expect(applying).rejects.toMatchObject({ problem: { status: 409 } });
});

it('exports a DestinationRule, with what it leaves out on stderr', async () => {
  await server.putRule('mesh', 'points', { timeout: '1s', breaker: { consecutiveFailures: 3 } });
  expect(await cli('export', '--service', 'mesh', '--format', 'istio', '--host', 'points=points.shop')).toEqual({
    code: 0,
    stdout: expect.stringMatching(/kind: DestinationRule[^]*host: points.shop[^]*consecutive5xxErrors: 3/),
    stderr: expect.stringContaining('dropped: points: timeout'),
  });
});
