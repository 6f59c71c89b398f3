// The main job in one journey, with nothing stood in for.
import { expect, it, onTestFinished } from 'vitest';
import { runCli } from '../support/cli.js';
import { scratchFolder } from '../support/processes.js';
import { keepCalling, startInstances } from '../support/sdk-instances.js';
import { startServer } from '../support/server.js';

const RULE_FILE = `
service: checkout
rules:
  points:
    degrade: { steps: [100%], window: 2s, when: errorRate > 30% for 1s, recoverWhen: errorRate < 10% for 1s }
`;

it('starts in an empty folder, takes a rule file, degrades a failing key by itself and restores it', async () => {
  const server = await startServer({ variables: { SPILLWAY_DATA_DIR: scratchFolder() } });
  onTestFinished(async () => void (await server.stop()));
  expect(await runCli(['apply', '-'], { server, input: RULE_FILE })).toMatchObject({ code: 0 });
  const token = await server.sdkToken('checkout');
  const fleet = await startInstances(2, () => ({ url: server.url, token }));

  let isDown = false;
  const fetchPoints = () => (isDown ? Promise.reject(new Error('points is down')) : Promise.resolve('credited'));
  const checkOut = () =>
    Promise.all(fleet.map((each) => each.run('points', fetchPoints, { fallback: ({ reason }) => reason })));
  const status = async () => (await runCli(['status'], { server })).stdout;
  keepCalling(() => void checkOut());
  expect(await checkOut()).toEqual(['credited', 'credited']);

  isDown = true;
  await expect.poll(checkOut).toEqual(['degraded', 'degraded']);
  expect(await status()).toMatch(/checkout\/points is 100% degraded\n {2}trigger hold/);

  isDown = false;
  await expect.poll(status).toContain('Nothing is degraded');
  await expect.poll(checkOut).toEqual(['credited', 'credited']);
}, 300_000);
