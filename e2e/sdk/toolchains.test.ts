// The packed SDK under bundlers and test runners, and with its two builds in one process.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build as esbuild } from 'esbuild';
import { build as rolldown } from 'rolldown';
import { beforeAll, describe, expect, it } from 'vitest';
import webpack from 'webpack';
import { ROOT, scratchFolder, start } from '../support/processes.js';
import { installPackedSdk } from './packed-sdk.js';

const [bare, full] = [scratchFolder(), scratchFolder()];
const PEERS = ['ioredis', '@nestjs/common', '@nestjs/core', 'rxjs', '@types/node'];
beforeAll(() => Promise.all([installPackedSdk(bare), installPackedSdk(full, ...PEERS)]).then(() => undefined));

function save(app: string, name: string, text: string) {
  writeFileSync(join(app, name), text);
  return join(app, name);
}

async function printedBy(cwd: string, ...args: string[]) {
  const started = start(process.execPath, args, { cwd });
  expect(await started.exited, started.output()).toBe(0);
  return started.output();
}

/** Nothing listens on the port, so the warning shows whether ioredis was loaded. */
const TRY_REDIS = `
  const rules = { pay: { limits: [{ rate: '0/s', scope: 'fleet' }] } };
  const spillway = new Spillway({ redis: 'redis://127.0.0.1:1', defaults: { rules } });
  const tried = spillway.ready().then(() => spillway.status().warnings.join());`;

const BUNDLERS = {
  async webpack(entry, folder) {
    const output = { path: folder, filename: 'app.cjs' };
    const stats = await promisify(webpack)({ entry, target: 'node', mode: 'none', output });
    expect(stats.toJson('errors-only').errors).toEqual([]);
  },
  esbuild: (entry, folder) =>
    esbuild({ entryPoints: [entry], bundle: true, minify: true, platform: 'node', outfile: join(folder, 'app.cjs') }),
  rolldown: (input, dir) =>
    rolldown({
      input,
      platform: 'node',
      logLevel: 'silent',
      output: { dir, format: 'cjs', minify: true, entryFileNames: 'app.cjs', chunkFileNames: '[hash].cjs' },
    }),
};

describe.each(Object.keys(BUNDLERS))('a bundle by %s', (bundler) => {
  const load = (file, names, from) =>
    file.endsWith('.mjs') ? `import { ${names} } from '${from}';` : `const { ${names} } = require('${from}');`;

  it.each([
    ['app.mjs', 'without', bare, 'npm install ioredis'],
    ['app.cjs', 'without', bare, 'npm install ioredis'],
    ['app.mjs', 'with', full, 'ECONNREFUSED'],
  ])('runs from %s %s ioredis', async (file, _with, app, warning) => {
    const source = `${load(file, 'Spillway, RejectedError', '@spillway/sdk')}
      ${load(file, 'guardedFetch', '@spillway/sdk/fetch')}
      ${TRY_REDIS}
      tried.then(async (warnings) => {
        const error = await guardedFetch(spillway, 'pay')('data:,never').catch((thrown) => thrown);
        console.log(warnings, error instanceof RejectedError, error.name);
      });`;
    const folder = scratchFolder();
    await BUNDLERS[bundler](save(app, file, source), folder);
    expect(await printedBy(folder, 'app.cjs')).toMatch(new RegExp(`${warning}.* true RejectedError`));
  });
});

it('passes the tests of an app on Jest, with real and fake timers, in Node and in jsdom', async () => {
  const tests = `
    const { Spillway } = require('@spillway/sdk');
    const { TestSpillway } = require('@spillway/sdk/testing');
    const fallback = { value: { points: [0] } };
    const defaults = {
      rules: { points: { timeout: '5ms', fallback, limits: [{ rate: '1/s', scope: 'fleet' }] } },
      settings: { sizes: [1] },
    };
    afterEach(() => jest.useRealTimers());

    test("gives values of the test's own realm", async () => {
      const spillway = new TestSpillway(defaults);
      expect(await spillway.run('points', () => new Promise(() => {}))).toStrictEqual(fallback.value);
      expect(spillway.setting('sizes')).toStrictEqual([1]);
      await spillway.close();
    });

    test('follows fake timers', async () => {
      jest.useFakeTimers();
      const spillway = new TestSpillway(defaults);
      const answer = spillway.runDetailed('points', () => new Promise(() => {}));
      await jest.advanceTimersByTimeAsync(6);
      expect([(await answer).reason, spillway.tryAcquire('points').allowed]).toEqual(['timeout', false]);
      jest.advanceTimersByTime(1000);
      expect(spillway.tryAcquire('points').allowed).toBe(true);
      await spillway.close();
    });`;
  const onRedis = `test('loads ioredis', async () => {
      ${TRY_REDIS}
      expect(await tried).toContain('ECONNREFUSED');
      await spillway.close();
    });`;
  save(full, 'node.spec.cjs', tests + onRedis);
  // In two parts, or Vitest would take the comment for its own.
  save(full, 'dom.spec.cjs', `/** @jest-${'environment'} jsdom */${tests}`);
  const config = JSON.stringify({
    rootDir: full,
    testRegex: 'spec\\.cjs$',
    transform: {},
    cacheDirectory: scratchFolder(),
  });
  const jest = join(ROOT, 'node_modules', 'jest', 'bin', 'jest.js');
  expect(await printedBy(full, jest, '--runInBand', '--no-colors', '--config', config)).toContain('5 passed, 5 total');
});

it("passes an app's test on Vitest's fake timers", async () => {
  const test = `
    import { TestSpillway } from '@spillway/sdk/testing';
    test('times out, opens and closes', async () => {
      vi.useFakeTimers();
      const breaker = { consecutiveFailures: 1, openFor: '1m' };
      const spillway = new TestSpillway({ rules: { points: { timeout: '10s', breaker } } });
      const run = (call) => spillway.run('points', call, { fallback: ({ reason }) => reason });
      const late = run(() => new Promise(() => {}));
      await vi.advanceTimersByTimeAsync(10_000);
      expect([await late, await run(() => 'real')]).toEqual(['timeout', 'open']);
      await vi.runAllTimersAsync();
      vi.advanceTimersByTime(120_000);
      expect(await run(() => 'real')).toBe('real');
      await spillway.close();
    });`;
  const vitest = join(ROOT, 'node_modules', 'vitest', 'vitest.mjs');
  expect(await printedBy(bare, vitest, 'run', '--globals', save(bare, 'app.spec.mjs', test))).toContain('1 passed');
});

describe('an app that both imports and requires the SDK', () => {
  it('has one Spillway in NestJS, whichever class it asks for', async () => {
    const source = `
      import { createRequire } from 'node:module';
      import { Module } from '@nestjs/common';
      import { NestFactory } from '@nestjs/core';
      import { Spillway } from '@spillway/sdk';
      import { TestSpillway } from '@spillway/sdk/testing';
      const require = createRequire(import.meta.url);
      const given = new TestSpillway();
      class App {}
      Module({ imports: [require('@spillway/sdk/nestjs').SpillwayModule.forRoot(given)] })(App);
      const app = await NestFactory.createApplicationContext(App, { logger: false });
      const Required = require('@spillway/sdk').Spillway;
      console.log(Required === Spillway, app.get(Spillway) === given, app.get(Required) === given);`;
    expect(await printedBy(full, save(full, 'nest.mjs', source))).toContain('false true true');
  });

  it('has one type for it', async () => {
    save(full, 'made.cts', "import { Spillway } from '@spillway/sdk';\nexport const spillway = new Spillway();");
    const used = `import { guardedFetch } from '@spillway/sdk/fetch';
      import { spillway } from './made.cjs';
      guardedFetch(spillway);`;
    const tsc = join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
    const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'node16', '--types', 'node'];
    expect(await printedBy(full, tsc, ...flags, save(full, 'used.mts', used))).toBe('');
  });
});
