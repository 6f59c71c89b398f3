import { alertsApi, auditApi, LINK_EVENTS, plansApi, switchesApi } from '@spillway/contract';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { lacksPostgres, sql } from '../support/postgres.js';
import { connectRaw } from '../support/raw-instance.js';
import { startReceiver } from '../support/receiver.js';
import { startServer, type TestServer } from '../support/server.js';

const env = 'production';
const reason = 'test';
let server: TestServer;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const add = (name, url, rest = {}) =>
  server.call(alertsApi.addDestination, { body: { name, kind: 'webhook', url, ...rest } });
const test = async (name, url, rest = {}) => {
  const { id } = await add(name, url, { types: ['instance-lag'], ...rest });
  return server.call(alertsApi.testDestination, { id });
};
const deliveriesTo = async (name) =>
  (await server.call(alertsApi.listDeliveries, {})).items.filter(({ destination }) => destination === name);

async function startByAlert(plan) {
  await server.putRule('shop', plan, {});
  const steps = [{ degrade: { keys: [{ service: 'shop', key: plan }] } }];
  await server.call(plansApi.put, { env, plan, body: { plan: { steps }, expectedVersion: 0, reason } });
  await server.call(plansApi.alertmanager, { env, plan, body: { alerts: [{ status: 'firing', fingerprint: 'f' }] } });
}

it('keeps changes flowing past a receiver that hangs, and delivers after a crash, signed and under the same id', async () => {
  const receiver = await startReceiver(() => undefined);
  const { secret } = await add('hanging', receiver.url, { types: ['automatic-change'] });
  await startByAlert('first');
  await expect.poll(() => receiver.received.length).toBe(1);

  await server.call(switchesApi.degrade, { env, service: 'shop', key: 'first', body: { reason } });
  for (const plan of ['second', 'third']) await startByAlert(plan);
  expect(await deliveriesTo('hanging')).toMatchObject([{ status: 'pending', alerts: 1 }]);

  await server.stop('SIGKILL');
  receiver.answer = (response) => response.end();
  await server.start();
  await expect
    .poll(() => deliveriesTo('hanging'), { timeout: 60_000 })
    .toMatchObject([
      { status: 'delivered', alerts: 2 },
      { status: 'delivered', alerts: 1 },
    ]);
  const [lost, retried] = receiver.received;
  expect(retried.headers['webhook-id']).toBe(lost.headers['webhook-id']);
  expect(new Webhook(secret).verify(retried.body, retried.headers)).toMatchObject({
    data: {
      alerts: [{ type: 'automatic-change', message: 'The plan first was started: Alertmanager: an alert is firing' }],
    },
  });
});

it('makes one alert of 200 breakers that open at once, and retries a refusal', async () => {
  const receiver = await startReceiver((response) => {
    receiver.answer = (next) => next.end('ok');
    response.writeHead(500).end();
  });
  await add('chat', receiver.url, { kind: 'slack', types: ['breaker-flapping'] });
  const { socket } = await connectRaw(server.url, { token: await server.sdkToken('flappy') });
  const transitions = Array.from({ length: 200 }, (_, n) => ({
    key: `k${n}`,
    from: 'closed',
    to: 'open',
    reason: 'errorRate',
    afterMs: 1,
  }));
  socket.emit(LINK_EVENTS.report, { keys: transitions.map(({ key }) => ({ key, errors: 20 })), transitions });

  await expect
    .poll(async () => (await deliveriesTo('chat')).at(-1), { timeout: 60_000 })
    .toMatchObject({ status: 'delivered', alerts: 1, attempts: 2, lastError: 'Answered 500' });
  expect(JSON.parse(receiver.received[1].body).text).toContain(
    'Breakers in flappy changed state 200 times in a minute',
  );
});

it('waits as long as a receiver asks, and does not try again one that is gone', async () => {
  const busy = await startReceiver((response) => response.writeHead(429, { 'retry-after': '600' }).end());
  const gone = await startReceiver((response) => response.writeHead(410).end('channel_is_archived'));
  const failing = await startReceiver((response) => response.writeHead(500).end());
  for (const [name, { url }] of Object.entries({ busy, gone, failing }))
    await add(name, url, { types: ['automatic-change'] });
  await startByAlert('refused');
  await expect.poll(() => deliveriesTo('failing'), { timeout: 60_000 }).toMatchObject([{ attempts: 2 }]);
  const [waiting] = await deliveriesTo('busy');
  expect(waiting).toMatchObject({ status: 'pending', attempts: 1, lastError: 'Answered 429' });
  expect(Date.parse(waiting.nextAttemptAt) - Date.now()).toBeGreaterThan(400_000);
  expect(await deliveriesTo('gone')).toMatchObject([
    { status: 'failed', attempts: 1, lastError: 'Answered 410: channel_is_archived' },
  ]);
});

it.skipIf(lacksPostgres())('splits a burst into webhooks of under 20 kB, and loses none of it', async () => {
  const receiver = await startReceiver();
  const { id } = await add('burst', receiver.url, { types: ['rollback'] });
  await sql(
    server.variables.DATABASE_URL,
    `WITH raised AS (
       INSERT INTO alerts (type, env, message, audience)
       SELECT 'rollback', 'production', repeat('降"', 100), '{}' FROM generate_series(1, 50) RETURNING id)
     INSERT INTO alert_queue (alert, destination) SELECT id, $1 FROM raised`,
    [id],
  );
  const received = () => receiver.received.flatMap(({ body }) => JSON.parse(body).data.alerts);
  await expect.poll(received, { timeout: 60_000 }).toHaveLength(50);
  expect(receiver.received.map(({ body }) => Buffer.byteLength(body) < 20_000)).toEqual([true, true]);
});

it('does not follow a redirect', async () => {
  const elsewhere = await startReceiver();
  const receiver = await startReceiver((response) => response.writeHead(307, { location: elsewhere.url }).end());
  expect(await test('moved', receiver.url)).toEqual({
    delivered: false,
    error: 'Answered 307, and redirects are not followed',
  });
  expect(elsewhere.received).toEqual([]);
});

it.each([
  ['dingtalk', '{"errcode":310000,"errmsg":"sign not match"}', 'Refused with 310000,"sign not match"'],
  ['feishu', '{"code":19021,"msg":"sign match fail"}', 'Refused with 19021,"sign match fail"'],
  ['wecom', '<html>', 'The answer was not the JSON that a chat bot sends'],
  ['feishu', '{"code":0}', null],
])("reads %s's answer %s", async (kind, answer, error) => {
  const receiver = await startReceiver((response) => response.end(answer));
  const byName = receiver.url.replace('127.0.0.1', 'localhost');
  expect(await test(`${kind} ${answer.length}`, byName, { kind })).toEqual({ delivered: error === null, error });
});

it("never shows a destination's path or secret again", async () => {
  const receiver = await startReceiver();
  await add('robot', `${receiver.url}/send?access_token=hush`, {
    kind: 'dingtalk',
    secret: 'SEChush',
    types: ['instance-lag'],
  });
  const shown = JSON.stringify([
    await server.call(alertsApi.listDestinations, {}),
    await server.call(auditApi.listAccess, {}),
  ]);
  expect(shown).toContain('destination.create');
  expect(shown + server.process.output()).not.toMatch(/hush|whsec_/);
  await expect(add('robot', receiver.url)).rejects.toThrow('already a destination named robot');
});
