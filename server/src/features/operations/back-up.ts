import type { DataSource, EntityManager } from 'typeorm';
import { serverDate } from '../../platform/clock/server-time.js';
import { appliedMigrations } from '../../platform/database/migrate.js';
import { FORMAT, writeBackup, type Batch } from './backup-file.js';
import { quoted, tablesToBackUp, type Table } from './tables.js';

const PAGES_PER_BATCH = 16;

/**
 * The embedded database has one connection, and a kill must not wait for it. So the tables that grow without bound,
 * and on which nothing depends, are copied after the transaction, a batch at a time.
 */
const GROWING = ['audit', 'metric_history'];

async function* batchesOf(manager: EntityManager, { name, pages, columns }: Table): AsyncGenerator<Batch> {
  const values = columns.map((column) => `${quoted(column.name)}::text`).join(', ');
  for (let page = 0; page < pages; page += PAGES_PER_BATCH) {
    const found = await manager.query<{ row: (string | null)[] }[]>(
      `SELECT json_build_array(${values}) AS row FROM ${quoted(name)} WHERE ctid >= $1::tid AND ctid < $2::tid`,
      [`(${page},0)`, `(${page + PAGES_PER_BATCH},0)`],
    );
    yield { table: name, columns: columns.map((column) => column.name), rows: found.map(({ row }) => row) };
  }
}

/** Writes the database as it was at one moment. The same file restores into PostgreSQL or the embedded database. */
export function backUp(database: DataSource, file: string): Promise<void> {
  return writeBackup(file, async (write) => {
    const copy = async (manager: EntityManager, tables: Table[]): Promise<void> => {
      for (const table of tables) for await (const batch of batchesOf(manager, table)) await write(batch);
    };
    const isEmbedded = 'driver' in database.options;
    const growing = await database.transaction('REPEATABLE READ', async (manager) => {
      await write({ format: FORMAT, at: serverDate().toISOString(), migrations: await appliedMigrations(manager) });
      const tables = await tablesToBackUp(manager);
      const later = tables.filter(({ name }) => isEmbedded && GROWING.includes(name));
      await copy(
        manager,
        tables.filter((table) => !later.includes(table)),
      );
      return later;
    });
    await copy(database.manager, growing);
  });
}
