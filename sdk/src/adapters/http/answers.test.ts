import { expect, it } from 'vitest';
import { advance, guarded, KEY, useFakeClock } from '../../../test/guarded.js';
import { addressBucket, answerFor, rateLimitHeaders } from './index.js';

useFakeClock();

const limit = {
  name: 'api',
  algorithm: 'token-bucket',
  quota: 200,
  windowMs: 60_000,
  remaining: 12,
  resetMs: 6200,
} as const;

it.each([
  [{}, '"api";q=200;w=60'],
  [{ quota: 5, windowMs: 100 }, '"api";q=50;w=1'],
  [{ quota: 0.5, windowMs: 1000 }, '"api";q=1;w=2'],
  [{ quota: 0 }, '"api";q=0;w=60'],
  [{ name: 'a "b" 总' }, '"a %22b%22 %E6%80%BB";q=200;w=60'],
])('states the policy of %o in whole numbers and ASCII', (changes, policy) => {
  expect(rateLimitHeaders({ ...limit, ...changes })['ratelimit-policy']).toBe(policy);
});

it.each([
  ['token-bucket', 5],
  ['sliding-window', 46],
  ['fixed-window', 45],
])('tells a client of a %s how long it is until it has more quota', async (algorithm, seconds) => {
  const { spillway } = guarded({ limits: [{ name: 'api', algorithm, rate: '3/m' }] });
  await spillway.check(KEY);
  await advance(15_000);
  await spillway.check(KEY);
  const { limit } = await spillway.check(KEY);
  expect(rateLimitHeaders(limit).ratelimit).toBe(`"api";r=0;t=${seconds}`);
  await advance((seconds - 1) * 1000 - 1);
  expect((await spillway.check(KEY)).allowed).toBe(false);
  await advance(1001);
  expect((await spillway.check(KEY)).allowed).toBe(true);
});

it("answers with the operator's value as JSON, and says why", () => {
  expect(answerFor({ reason: 'open', value: [] })).toMatchObject({
    status: 200,
    body: '[]',
    headers: { 'spillway-reason': 'open' },
  });
});

it.each([
  ['192.0.2.1', '192.0.2.1'],
  ['192.0.2.1:50123', '192.0.2.1'],
  ['::ffff:c000:201', '192.0.2.1'],
  ['[2001:db8:1:2:3:4:5:6]:443', '2001:db8:1:2::/64'],
  ['fe80::1%eth0', 'fe80::/64'],
  ['[FE80::1%25br-0.1]:443', 'fe80::/64'],
  ['[2001:DB8::1]', '2001:db8::/64'],
  ['2001:db8::1:443', '2001:db8::/64'],
  ['2001:db8:1:2:3:4:5:6:50123', '2001:db8:1:2::/64'],
  ['::FFFF:192.0.2.1:50123', '192.0.2.1'],
  ['[::ffff:192.0.2.1]:50123', '192.0.2.1'],
  [' 192.0.2.1 ', '192.0.2.1'],
  ['for=192.0.2.1', '192.0.2.1'],
  ['proto=https; For="192.0.2.1:_a1";by=10.0.0.1', '192.0.2.1'],
  ['for="198.51.100.1, for="[2001:DB8::1]:4711"', '2001:db8::/64'],
  ['for=192.0.2.1;host="a,for=198.51.100.1;for=198.51.100.2"', '192.0.2.1'],
  ['for=_hidden', undefined],
  ['unknown', undefined],
  [undefined, undefined],
])('counts the client %s as %s', (address, bucket) => {
  expect(addressBucket(address)).toBe(bucket);
});
