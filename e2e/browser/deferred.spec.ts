import { switchesApi } from '@spillway/contract';
import { DeferredWork } from '@spillway/sdk/deferred';
import pg from 'pg';
import { createDatabase, lacksPostgres } from '../support/postgres.js';
import { expect, expectAccessible, expectFitsPhone, test } from './support/test.js';

test('work that a degrade put off shows on Now, drains after the restore, and leaves its dead letter in sight', async ({
  page,
  server,
  env,
  visit,
  fleet,
}) => {
  test.skip(lacksPostgres(), 'PostgreSQL is not installed');
  const target = { env, service: 'shop', key: 'points' };
  await server.putRule('shop', 'points', {}, env);
  await server.call(switchesApi.degrade, { ...target, body: { percent: 100, reason: 'test' } });
  const { instances } = await fleet('shop', { size: 1 });
  const database = new pg.Pool({ connectionString: await createDatabase() });
  const replay = (isClosed: boolean) => isClosed && Promise.reject(new Error('<i>No such account</i>'));
  const work = new DeferredWork(instances[0]!, { key: 'points', database, replay, attempts: 1 });
  try {
    await work.start();
    for (const order of [1, 2, 3]) await work.defer(database, { id: `order-${order}`, payload: order === 2 });

    await visit('');
    const backlog = page.getByRole('table', { name: 'Deferred work' });
    await expect(backlog.getByRole('cell')).toHaveText(['shop/points', 'To be replayed', '3', /\d m?s|min/, '0']);
    await page.getByRole('region', { name: 'Deferred work' }).getByRole('link', { name: 'Details' }).click();
    await server.call(switchesApi.restore, { ...target, body: { reason: 'test' } });
    await expect(backlog.getByRole('cell')).toHaveText(['shop/points', 'Needs a person', '0', '–', '1']);
    await expect(page.getByRole('row', { name: 'order-2' })).toContainText('<i>No such account</i>');
    await database.query(`INSERT INTO spillway_deferred (key, id, work) VALUES ('points', 'ownerless', '{}')`);
    await expect(backlog.getByRole('cell')).toHaveText(['shop/points', '1 unclaimed', '0', '–', '1']);
    await expect(page.getByText('given the claim option')).toBeVisible();
    await expectAccessible(page);
    await expectFitsPhone(page);
  } finally {
    await work.stop();
    await database.end();
  }
});
