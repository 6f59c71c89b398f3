// One checkout process: an ordinary service that embeds the SDK.
import { Spillway } from '@spillway/sdk';
import { DeferredWork } from '@spillway/sdk/deferred';
import { request } from 'undici';
import { serveJson } from './json-server.js';
import { Orders } from './orders.js';
import { Pool } from './pool.js';

const CREDITED_LATER = 'credited later';

const [instance = 'checkout', dependenciesUrl = '', ordersUrl = '', cacheDir] = process.argv.slice(2);

const spillway = new Spillway({ service: 'checkout', instance, cacheDir });
const pool = new Pool(6, 1000);
spillway.gauge('pool', () => pool.use);

async function call<Answer>(dependency: string, signal: AbortSignal): Promise<Answer> {
  const { statusCode, body } = await request(`${dependenciesUrl}/${dependency}`, { signal });
  const answer = await body.json();
  if (statusCode !== 200) throw new Error(`${dependency} answered ${statusCode}`);
  return answer as Answer;
}

const orders = new Orders(ordersUrl);
const laterPoints = new DeferredWork<{ points: number }>(spillway, {
  key: 'points',
  database: orders,
  rate: '20/s',
  replay: (_, { idempotencyKey, signal }) => call(`points?order=${idempotencyKey}`, signal),
});

function guarded<Answer>(key: string, dependency: string, userId: string, fallback: Answer): Promise<Answer> {
  return spillway.run(key, ({ signal }) => call<Answer>(dependency, signal), {
    attributes: { userId },
    fallback: () => fallback,
  });
}

async function placeOrder(order: string, userId: string): Promise<number | string> {
  // The mistake that starts a cascading failure: a remote call made while holding a connection.
  const points = await guarded<number | string>('points', `points?order=${order}`, userId, CREDITED_LATER);
  await orders.transaction(async (transaction) => {
    await transaction.query('INSERT INTO orders VALUES ($1, $2) ON CONFLICT DO NOTHING', [order, userId]);
    if (points !== CREDITED_LATER) return;
    await laterPoints.defer(transaction, { id: order, payload: { points: 120 }, attributes: { userId } });
  });
  return points;
}

async function checkOut(order: string, userId: string): Promise<object> {
  const [risk, recommendations] = await Promise.all([
    guarded('riskControl', 'risk', userId, 'checked by local rules'),
    guarded<string[]>('recommendations', 'recommendations', userId, []),
  ]);
  const points = await pool.withConnection(() => placeOrder(order, userId));
  return {
    paid: true,
    instance,
    userId,
    points,
    risk,
    recommendations: recommendations.slice(0, spillway.setting('recommendationCount', 3)),
    reviews: spillway.isDegraded('reviews', { userId }) ? 'hidden' : '4.6 of 5',
    prices: spillway.isDegraded('livePrices') ? "last night's" : 'live',
    coupon: spillway.tryAcquire('coupons', { userId }).allowed ? 'applied' : 'try again later',
    rulesFrom: spillway.status().source,
  };
}

await spillway.ready();
await laterPoints.start();
const { url } = await serveJson(async ({ searchParams }) => ({
  status: 200,
  body: await checkOut(searchParams.get('order') ?? '', searchParams.get('user') ?? ''),
}));
process.on('disconnect', () => process.exit());
process.send?.(url);
