import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { ROOT, scratchFolder, start } from '../support/processes.js';
import { installPackedSdk } from './packed-sdk.js';

const app = scratchFolder();
const installed = join(app, 'node_modules', '@spillway', 'sdk');
let tarball = '';

async function outcomeOf(command: string, ...args: string[]) {
  const started = start(command, args, { cwd: app });
  return { code: await started.exited, output: started.output() };
}

beforeAll(async () => void (tarball = await installPackedSdk(app)));

describe('the packed SDK', () => {
  it.each([
    ['publint', '--strict'],
    ['attw', '--no-definitely-typed'],
  ])('passes %s', async (tool, flag) => {
    const { code, output } = await outcomeOf(join(ROOT, 'node_modules', '.bin', tool), tarball, flag);
    expect(code, output).toBe(0);
  });

  it('requires only socket.io-client, and its types name no private package', () => {
    const manifest = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
    expect(Object.keys(manifest.dependencies)).toEqual(['socket.io-client']);
    for (const peer of Object.keys(manifest.peerDependencies))
      expect(manifest.peerDependenciesMeta[peer]).toEqual({ optional: true });
    const types = readdirSync(join(installed, 'dist')).filter((name) => /\.d\.c?ts$/.test(name));
    expect(types).toContain('index.d.cts');
    for (const name of types)
      expect(readFileSync(join(installed, 'dist', name), 'utf8')).not.toMatch(/zod|@spillway\/contract/);
  });

  it.each([
    ['app.mjs', 'await import'],
    ['app.cjs', 'require'],
  ])('runs from %s, with one RejectedError for all its entries', async (file, load) => {
    writeFileSync(
      join(app, file),
      `(async () => {
        const { Spillway, RejectedError } = ${load}('@spillway/sdk');
        const { guardedFetch } = ${load}('@spillway/sdk/fetch');
        const spillway = new Spillway({ defaults: { rules: { pay: { limits: [{ rate: '0/s' }] } } } });
        const error = await guardedFetch(spillway, 'pay')('data:,never').catch((thrown) => thrown);
        console.log(error instanceof RejectedError, error.reason);
      })();`,
    );
    expect(await outcomeOf(process.execPath, '--no-experimental-require-module', file)).toEqual({
      code: 0,
      output: 'true limited\n',
    });
  });

  it('says so when a redis URL is given and ioredis is not installed', async () => {
    const script = `const spillway = new (require('@spillway/sdk').Spillway)({
        redis: 'redis://127.0.0.1:1', defaults: { rules: { pay: { limits: [{ rate: '1/s', scope: 'fleet' }] } } } });
      spillway.ready().then(() => console.log(spillway.status().warnings[0]));`;
    expect((await outcomeOf(process.execPath, '-e', script)).output).toContain('npm install ioredis');
  });
});
