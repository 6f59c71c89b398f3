import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { snapshotAt, startMockServer } from '../../test/mock-server.js';
import { scratchFolder, startSync } from '../../test/recording-sync.js';

/** Leaves a cache behind, and a server that is down. */
async function cacheThenOutage(token = 'secret') {
  const server = await startMockServer(snapshotAt(7, { points: 100 }));
  const options = { url: server.url, token, cacheDir: join(scratchFolder(), 'made', 'here') };
  const { sync, seen } = startSync(options);
  await sync.ready();
  server.io.emit('fleet', { instances: 4 });
  await expect.poll(() => seen.sizes).toEqual([4]);
  await sync.close();
  await server.stop();
  return { options, file: join(options.cacheDir, readdirSync(options.cacheDir)[0]!) };
}

function snapshotFileOf(text: string) {
  const path = join(scratchFolder(), 'snapshot.json');
  writeFileSync(path, text);
  return path;
}

describe('starting while the server is down', () => {
  it('runs on the cache from the first call, with the last known fleet size', async () => {
    const { options, file } = await cacheThenOutage();
    const { sync, seen, percents } = startSync(options);
    expect([percents(), seen.sizes]).toEqual([{ points: 100 }, [4]]);
    await sync.ready();
    expect(sync.status()).toMatchObject({ source: 'cache', connected: false, revision: 7 });
    expect([statSync(file).mode & 0o777, statSync(options.cacheDir).mode & 0o777]).toEqual([0o600, 0o700]);
    expect(readdirSync(options.cacheDir)).toHaveLength(1);
    expect(file + readFileSync(file, 'utf8')).not.toContain('secret');
  });

  it.each([
    ['torn', (text: string) => text.slice(0, 100), 'is torn'],
    ['empty', () => '', 'is torn'],
    ['of a later format', (text: string) => text.replace('"format":2', '"format":3'), 'another format'],
    ['damaged', (text: string) => text.replace('"keys"', '"kegs"'), 'keys: is required'],
  ])('ignores a cache that is %s, with a warning', async (_, spoil, reason) => {
    const { options, file } = await cacheThenOutage();
    writeFileSync(file, spoil(readFileSync(file, 'utf8')));
    const { sync, seen } = startSync(options);
    expect(sync.status()).toMatchObject({ source: 'defaults', revision: 0 });
    expect(seen.warnings[0]).toContain(reason);
  });

  it("never takes another token's cache, even under its own file name", async () => {
    const [ours, theirs] = [await cacheThenOutage(), await cacheThenOutage('staging')];
    expect(startSync({ ...ours.options, token: 'staging' }).sync.status().source).toBe('defaults');
    copyFileSync(theirs.file, ours.file);
    expect(startSync(ours.options).seen).toMatchObject({
      applied: [],
      warnings: [expect.stringContaining('another token')],
    });
  });

  it('does not hold a cache against a server at another address', async () => {
    const copy = await startMockServer(snapshotAt(2));
    const { sync } = startSync({ ...(await cacheThenOutage()).options, url: copy.url });
    await expect.poll(() => sync.status()).toMatchObject({ source: 'server', revision: 2 });
  });

  it('warns that it runs on its defaults when it has no cache', async () => {
    const { options } = await cacheThenOutage();
    const { sync } = startSync({ ...options, cacheDir: scratchFolder(), readyTimeoutMs: 50 });
    await sync.ready();
    expect(sync.status().source).toBe('defaults');
    expect(sync.status().warnings.join()).toContain('obeys no degrade');
  });

  it('starts on the newer of its cache and a mounted snapshot', async () => {
    const { options } = await cacheThenOutage();
    const startWith = (snapshot: unknown) =>
      startSync({ ...options, snapshotFile: snapshotFileOf(`\uFEFF${JSON.stringify(snapshot)}\r\n`) }).sync.status();
    expect(startWith(snapshotAt(9))).toMatchObject({ source: 'cache', revision: 9 });
    expect(startWith(snapshotAt(3)).revision).toBe(7);
    expect(startWith(snapshotAt(9, {}, { env: 'staging' })).revision).toBe(7);
  });

  it('refuses only the entry of a mounted snapshot that has a number that reading would round', async () => {
    const { options } = await cacheThenOutage();
    const text = JSON.stringify(snapshotAt(9, { search: 100 }, { settings: [{ key: 'id', value: 'ID' }] }));
    const { sync, seen } = startSync({
      ...options,
      snapshotFile: snapshotFileOf(text.replace('"ID"', '1234567890123456789')),
    });
    expect(sync.status()).toMatchObject({ revision: 9, refusedKeys: [{ key: 'id' }] });
    expect(seen.applied).toMatchObject([{ keys: [{ key: 'search', percent: 100 }], settings: new Map() }]);
    expect(seen.warnings[0]).toContain('1234567890123456789 has too many digits');
  });

  it('gives a mounted snapshot up for whatever the server has', async () => {
    const server = await startMockServer(snapshotAt(2));
    const { sync } = startSync({ url: server.url, snapshotFile: snapshotFileOf(JSON.stringify(snapshotAt(500))) });
    expect(sync.status().revision).toBe(500);
    await expect.poll(() => sync.status().revision).toBe(2);
  });
});

describe('the cache folder', () => {
  it("is the user's own by default", async () => {
    const home = scratchFolder();
    vi.stubEnv('XDG_CACHE_HOME', home);
    await startSync({ url: (await startMockServer(snapshotAt(1))).url, cacheDir: undefined }).sync.ready();
    vi.unstubAllEnvs();
    expect(readdirSync(join(home, 'spillway'))).toHaveLength(1);
  });

  it('is written once it can be, with no new snapshot and no server', async () => {
    const server = await startMockServer(snapshotAt(7, { points: 100 }));
    const inTheWay = snapshotFileOf('');
    const options = { url: server.url, cacheDir: join(inTheWay, 'cache') };
    const { sync } = startSync(options);
    await sync.ready();
    await server.stop();
    const warnings = () => sync.status().warnings.join();
    expect(warnings()).toContain('cannot write its cache');
    rmSync(inTheWay);
    await expect.poll(warnings, { timeout: 30_000 }).not.toContain('cannot write its cache');
    expect(startSync(options).percents()).toEqual({ points: 100 });
  });

  it('is reported to the server when it cannot be written', async () => {
    const server = await startMockServer(snapshotAt(1));
    await startSync({ url: server.url, cacheDir: join(snapshotFileOf(''), 'under a file') }).sync.ready();
    server.push(snapshotAt(2));
    await expect.poll(() => server.heard('ack').at(-1)?.warnings.join()).toContain('cannot write its cache (ENOTDIR)');
  });
});
