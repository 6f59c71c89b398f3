import { PlatformModule, startServer as startHere } from '@spillway/server';
import { DataSource } from 'typeorm';
import { describe, expect, it, onTestFinished } from 'vitest';
import { layCable } from '../support/cable.js';
import { createDatabase, lacksPostgres, sql } from '../support/postgres.js';
import { connectRaw } from '../support/raw-instance.js';
import { startServer } from '../support/server.js';

it('ends cleanly although an instance has gone silent', async () => {
  const server = await startServer();
  const cable = await layCable(server.url);
  onTestFinished(() => cable.close());
  await connectRaw(cable.url, { token: await server.sdkToken('shop') });
  cable.set('silent');
  expect(await server.stop()).toBe(0);
});

describe.skipIf(lacksPostgres())('the database', () => {
  const variablesFor = async () => ({ DATABASE_URL: await createDatabase(), SPILLWAY_PORT: '0' });

  it('is closed only once a transaction under way has ended', async () => {
    const variables = await variablesFor();
    const server = await startHere({ variables });
    let closed;
    await server.app.get(DataSource).transaction(async (manager) => {
      closed = server.close();
      await manager.query('SELECT pg_sleep(1)');
      await manager.query(`INSERT INTO environments (name) VALUES ('late')`);
    });
    await closed;
    expect(await sql(variables.DATABASE_URL, `SELECT FROM environments WHERE name = 'late'`)).toHaveLength(1);
  });

  it('is closed after a start that fails part way', async () => {
    let database;
    const useFactory = (source) => {
      database = source;
      return { onModuleInit: () => Promise.reject(new Error('cannot start')) };
    };
    const failing = {
      module: Object,
      imports: [PlatformModule],
      providers: [{ provide: 'failing', inject: [DataSource], useFactory }],
    };
    await expect(startHere({ variables: await variablesFor(), modules: [failing] })).rejects.toThrow('cannot start');
    expect(database.isInitialized).toBe(false);
  });
});
