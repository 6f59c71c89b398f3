import type { DataSource, EntityManager } from 'typeorm';
import { migrate } from '../../platform/database/migrate.js';
import { readBackup, type Batch, type Header } from './backup-file.js';
import { quoted, tablesToBackUp, type Table } from './tables.js';

const staged = (table: Table): string => quoted(`restoring_${table.name}`);

/** Builds the tables as they were when the backup was made, each with an empty staging table for its rows. */
async function prepare(manager: EntityManager, { migrations }: Header): Promise<Table[]> {
  if ((await tablesToBackUp(manager)).length > 0) {
    throw new Error('A backup is restored only into an empty database. Name a new SPILLWAY_DATA_DIR or DATABASE_URL');
  }
  await migrate(manager, migrations);
  const tables = await tablesToBackUp(manager);
  await manager.query(`TRUNCATE ${tables.map(({ name }) => quoted(name)).join(', ')} CASCADE`);
  for (const table of tables)
    await manager.query(`CREATE TEMP TABLE ${staged(table)} (LIKE ${quoted(table.name)}) ON COMMIT DROP`);
  return tables;
}

async function stage(manager: EntityManager, tables: Table[], { table: name, columns, rows }: Batch): Promise<void> {
  const table = tables.find((each) => each.name === name);
  if (table?.columns.length !== columns.length) throw new Error('The backup holds a table that Spillway does not have');
  const values = table.columns.map((column) => `(row ->> ${columns.indexOf(column.name)})::${column.type}`);
  await manager.query(`INSERT INTO ${staged(table)} SELECT ${values.join(', ')} FROM json_array_elements($1) AS row`, [
    JSON.stringify(rows),
  ]);
}

async function moveIn(manager: EntityManager, tables: Table[]): Promise<void> {
  // In one statement, so that references are checked when every table is full. A row may be there twice.
  const inserts = tables.map(
    (table, at) => `t${at} AS (INSERT INTO ${quoted(table.name)} TABLE ${staged(table)} ON CONFLICT DO NOTHING)`,
  );
  await manager.query(`WITH ${inserts.join(', ')} SELECT`);
  for (const { name, columns } of tables) {
    for (const column of columns.filter(({ isIdentity }) => isIdentity)) {
      const next = `SELECT setval(pg_get_serial_sequence($1, $2), max(${quoted(column.name)})) FROM ${quoted(name)}`;
      await manager.query(next, [name, column.name]);
    }
  }
}

/** All or nothing. A backup from an earlier release is migrated once it is in. Gives when the backup was made. */
export function restore(database: DataSource, file: string): Promise<string> {
  return database.transaction(async (manager) => {
    let tables: Table[] = [];
    let madeAt: string | undefined;
    for await (const part of readBackup(file)) {
      if ('format' in part) [tables, madeAt] = [await prepare(manager, part), part.at];
      else await stage(manager, tables, part);
    }
    if (madeAt === undefined) throw new Error(`${file} holds no database`);
    await moveIn(manager, tables);
    await migrate(manager);
    return madeAt;
  });
}
