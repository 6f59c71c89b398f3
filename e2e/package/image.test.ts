// The image's command and health check, run outside a container.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { freePort, ROOT, scratchFolder, start } from '../support/processes.js';

const IMAGE = join(ROOT, 'deploy', 'image');
const healthCheck = (env) => start(process.execPath, [join(IMAGE, 'health-check.js')], { env }).exited;

// On Linux, 127.0.0.2 reaches a listener on every address and misses one on 127.0.0.1.
it.runIf(process.platform === 'linux').each([
  ['serve', true],
  ['sidecar', false],
])('runs %s (on every address: %s), and is healthy only while it runs', async (command, isOnEveryAddress) => {
  const env = {
    SPILLWAY_PORT: String(await freePort()),
    SPILLWAY_DATA_DIR: scratchFolder(),
    SPILLWAY_SERVICE: 'shop',
  };
  const container = start(join(IMAGE, 'spillway.js'), [command], { env, cwd: scratchFolder() });
  await container.waitFor(/listening on/);
  const answer = await fetch(`http://127.0.0.2:${env.SPILLWAY_PORT}/healthz`).catch(() => undefined);
  expect(answer !== undefined).toBe(isOnEveryAddress);
  expect(await healthCheck(env)).toBe(0);
  expect(await container.stop()).toBe(0);
  expect(await healthCheck(env)).toBe(1);
});
