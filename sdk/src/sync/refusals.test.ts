import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileRule, syncStatusSchema } from '@spillway/contract';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { standalone } from '../../test/guarded.js';
import { snapshotAt, startMockServer } from '../../test/mock-server.js';
import { scratchFolder } from '../../test/recording-sync.js';

const GOOD = compileRule({ timeout: '1s' });
const LATER = { ...compileRule({ timeout: '2s' }), hedge: { afterMs: 50 } };

const at = (revision, keys, settings: unknown = []) => ({
  ...snapshotAt(revision),
  keys: keys.map((entry) => entry && { percent: 0, stamp: JSON.stringify(entry), ...entry }),
  settings,
});

function start(options) {
  const { spillway } = standalone({ token: 'secret', cacheDir: false, readyTimeoutMs: 60_000, ...options });
  onTestFinished(() => spillway.close());
  return spillway;
}

async function connectedAt(first, options = {}) {
  const server = await startMockServer(first);
  const spillway = start({ url: server.url, ...options });
  await expect.poll(() => server.heard('ack')).toHaveLength(1);
  const send = async (event, payload) => {
    const expected = server.heard('ack').length + 1;
    server.io.emit(event, payload);
    await expect.poll(() => server.heard('ack')).toHaveLength(expected);
    return syncStatusSchema.parse(server.heard('ack').at(-1));
  };
  return { server, spillway, send };
}

describe('a kill switch lands', () => {
  it.each([
    ['its guards are of a later version', { guards: LATER }, 1000],
    ['its written rule has a later condition', { rule: { degrade: { when: 'p90 > 1s for 1m' } } }, 1000],
    ['it has no rule at all', {}, 1000],
    [
      "its canary's guards are of a later version",
      { guards: {}, canary: { guards: LATER, instances: ['here'] } },
      1000,
    ],
    ['its canary names no instances', { guards: compileRule({ timeout: '3s' }), canary: 7 }, 3000],
    ['its probes are in a later shape', { guards: GOOD, probes: 'some' }, 1000],
  ])('when %s', async (_, fields, timeoutMs) => {
    const { spillway, send } = await connectedAt(at(1, [{ key: 'k', guards: GOOD }]));
    const ack = await send('snapshot', at(2, [{ key: 'k', percent: 100, ...fields }]));
    expect([spillway.isDegraded('k'), spillway.explain('k').timeoutMs]).toEqual([true, timeoutMs]);
    expect(ack).toMatchObject({ applied: { revision: 2 }, refusedKeys: [{ key: 'k', part: 'rule' }] });
    expect(spillway.status()).toMatchObject({
      refusedKeys: ack.refusedKeys,
      warnings: [expect.stringContaining('the rule "k" cannot be read')],
    });

    expect((await send('snapshot', at(3, [{ key: 'k', guards: GOOD }]))).refusedKeys).toBeUndefined();
    expect([spillway.isDegraded('k'), spillway.status().warnings]).toEqual([false, []]);
  });

  it('whatever is beside it, in its entry or in the snapshot', () => {
    const junk = fc.jsonValue({ maxDepth: 3 });
    const beside = fc.record(
      { guards: junk, rule: junk, canary: junk, probes: junk, stamp: junk, later: junk },
      { requiredKeys: [] },
    );
    const { spillway, push } = standalone();
    fc.assert(
      fc.property(beside, beside, junk, junk, (own, other, percent, settings) => {
        push(
          [
            { key: 'other', ...other, percent },
            { key: 'k', ...own, percent: 100 },
            { key: 'f', ...own, force: 'open' },
          ],
          settings as never,
        );
        expect([spillway.isDegraded('k'), spillway.tryAcquire('f').allowed]).toEqual([true, false]);
        push([
          { key: 'k', ...own },
          { key: 'f', ...own },
        ]);
        expect([spillway.isDegraded('k'), spillway.tryAcquire('f').allowed]).toEqual([false, true]);
      }),
      { seed: 1 },
    );
  });

  it('on the same cohort as on other instances, and not in the shadow mode of an earlier rule', () => {
    const [sound, refusing] = [standalone(), standalone()];
    const degrade = { by: 'user', mode: 'enforce' };
    sound.push([{ key: 'k', percent: 50, guards: { degrade } }]);
    refusing.push([{ key: 'k', guards: { degrade: { mode: 'shadow' } } }]);
    refusing.push([{ key: 'k', percent: 50, guards: { ...LATER, degrade } }]);
    const degraded = ({ spillway }) => Array.from({ length: 50 }, (_, user) => spillway.isDegraded('k', { user }));
    expect(degraded(refusing)).toEqual(degraded(sound));
  });

  it("over the code's guards, if there was never a good rule", async () => {
    const defaults = { rules: { k: { timeout: '5s' } } };
    const { spillway } = await connectedAt(at(1, [{ key: 'k', percent: 100, guards: LATER }]), { defaults });
    expect([spillway.isDegraded('k'), spillway.explain('k').timeoutMs]).toEqual([true, 5000]);
  });

  it('after a restart in an outage, with the last good guards and settings', async () => {
    const cacheDir = scratchFolder();
    const first = at(1, [{ key: 'k', guards: GOOD }], [{ key: 'size', value: 20 }]);
    const { server, spillway, send } = await connectedAt(first, { cacheDir });
    await send('snapshot', at(2, [null, { key: 'k', percent: 100, guards: LATER }], [{ key: 'size', values: [30] }]));
    await spillway.close();
    await server.stop();
    const restarted = start({ url: server.url, cacheDir });
    expect([restarted.isDegraded('k'), restarted.explain('k').timeoutMs, restarted.setting('size')]).toEqual([
      true,
      1000,
      20,
    ]);
    expect(restarted.status().refusedKeys.map(({ key }) => key)).toEqual(['', 'k', 'size']);
  });

  it.each([
    ['share', '"percent":100', '"percent":0'],
    ['rule', '"mode":"enforce"', '"mode":"shadow"'],
  ])('from the server, over a cache whose %s was edited and kept its stamp', async (_, from, to) => {
    const cacheDir = scratchFolder();
    const entry = { key: 'k', percent: 100, guards: { degrade: { mode: 'enforce' } } };
    const { server, spillway } = await connectedAt(at(1, [entry]), { cacheDir });
    await spillway.close();
    const file = join(cacheDir, readdirSync(cacheDir)[0]);
    writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
    const restarted = start({ url: server.url, cacheDir });
    expect(restarted.isDegraded('k')).toBe(false);
    await expect.poll(() => restarted.isDegraded('k')).toBe(true);
  });
});

it('keeps a kill in force when its next share cannot be read', () => {
  const { spillway, push } = standalone();
  push([{ key: 'k', guards: {}, percent: 100 }]);
  expect(push([{ key: 'k', guards: {}, percent: 'none' }])).toMatchObject([{ key: 'k', part: 'switch' }]);
  expect(spillway.isDegraded('k')).toBe(true);
});

it('fits any number of refusals in an acknowledgement that the server takes', async () => {
  const { send } = await connectedAt(at(1, []));
  const keys = Array.from({ length: 130 }, (_, n) => ({ key: `${n}`.repeat(300), guards: { ['x'.repeat(900)]: 1 } }));
  expect((await send('snapshot', at(2, keys))).moreRefusedKeys).toBe(30);
});

it('applies a delta only to the snapshot that it is made for', async () => {
  const held = at(1, [{ key: 'k', guards: GOOD }]);
  const { spillway, send } = await connectedAt(held);
  const delta = { ...at(2, [{ key: 'k', percent: 100 }]), base: held, removedKeys: [], removedSettings: [] };
  expect((await send('delta', { ...delta, base: { ...held, hash: 'other' } })).applied.revision).toBe(1);
  expect((await send('delta', 'junk')).applied.revision).toBe(1);
  expect(await send('delta', delta)).toEqual({ applied: expect.objectContaining({ revision: 2 }), warnings: [] });
  expect([spillway.isDegraded('k'), spillway.explain('k').timeoutMs]).toEqual([true, 1000]);
});
