import { randomBytes } from 'node:crypto';
import { rulesApi, switchesApi } from '@spillway/contract';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { fillableDisk } from '../support/full-disk.js';
import { CLI, start } from '../support/processes.js';
import { startServer, type TestServer } from '../support/server.js';

const at = { env: 'production', service: 'shop' };
const reason = 'test';
const disk = fillableDisk();
const variables = { ...disk.variables, SPILLWAY_DATA_DIR: disk.folder };
const NAMES_THE_DISK = `the disk that holds ${disk.folder} is full`;

let server: TestServer;
const acknowledged: string[] = [];

/** Saves large rules until one is not acknowledged, and gives that answer, if there was one. */
async function saveUntilRefused() {
  for (;;) {
    const key = `k${acknowledged.length}`;
    const rule = { fallback: { value: randomBytes(45_000).toString('base64') } };
    const path = `/api/v1/envs/production/services/bulk/rules/${key}`;
    const reply = await server.request('PUT', path, { rule, expectedVersion: 0, reason }).catch(() => undefined);
    if (reply?.status !== 200) return reply;
    acknowledged.push(key);
  }
}

async function expectNoStart() {
  const refused = start(process.execPath, [CLI, 'serve'], { env: { ...variables, SPILLWAY_PORT: '0' } });
  expect(await refused.exited).toBe(1);
  expect(refused.output()).toContain(NAMES_THE_DISK);
}

const readiness = async () => (await server.request('GET', '/readyz')).body.database;

beforeAll(async () => {
  server = await startServer({ variables });
  await server.putRule(at.service, 'points', {});
  await server.call(switchesApi.degrade, { ...at, key: 'points', body: { percent: 10, reason } });
}, 300_000);
afterAll(() => server.stop());

it('refuses a change that needs room with a 503 that names the disk, and takes it once there is room', async () => {
  disk.fill();
  expect(await saveUntilRefused()).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining('disk is full') },
  });
  expect(await readiness()).toBe('disk-full');
  await server.call(switchesApi.degrade, { ...at, key: 'points', body: { reason } });

  disk.free();
  await expect.poll(readiness).toBe('up');
  await server.putRule(at.service, 'later', {});
});

it('exits with a line that names the disk when the log cannot grow, and has lost nothing', async () => {
  // Room for rows, but not for the log's next segment.
  disk.fill(15 * 1024 ** 2);
  expect(await saveUntilRefused()).toBeUndefined();
  expect(await server.process.exited).toBe(1);
  expect(server.process.output().trim().split('\n').at(-1)).toContain(NAMES_THE_DISK);

  await expectNoStart();
  disk.free();
  await server.start();
  const { items } = await server.call(rulesApi.list, { ...at, service: 'bulk' });
  expect(items.map(({ key }) => key)).toEqual(expect.arrayContaining(acknowledged));
}, 300_000);
