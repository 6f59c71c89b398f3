import type { EntityManager } from 'typeorm';

/** A change waits for at most one statement on the embedded database, so none may look at or return more than these. */
export const MOST_ROWS_SCANNED = 4000;
const MOST_ROWS_RETURNED = 250;

/** A search of a table that has a rising `id` and a time `at`. */
export interface Search {
  table: string;
  /** A condition for which an index gives the rows in the order of their ids. Its values are $1 and on. */
  indexed: { where: string; values: unknown[] };
  from?: string;
  to?: string;
  /** Only ids below this one. */
  cursor?: string;
  limit: number;
}

/** Both ends are included. */
export interface IdRange {
  lowest: string;
  highest: string;
}

const before = (id: string): string => String(BigInt(id) - 1n);
const HIGHEST_ID = String(2n ** 63n - 1n);

/** Ids follow time only roughly, so a span of time narrows them only if all its rows can be looked at. */
async function idsToSearch(manager: EntityManager, { table, from, to }: Search): Promise<IdRange> {
  const all = { lowest: '0', highest: HIGHEST_ID };
  if (!from && !to) return all;
  const [{ count, ...range }] = await manager.query<[IdRange & { count: number }]>(
    `SELECT coalesce(min(id), 1) AS lowest, coalesce(max(id), 0) AS highest, count(*)::integer
     FROM (SELECT id FROM ${table} WHERE at BETWEEN $1 AND $2 ORDER BY at LIMIT ${MOST_ROWS_SCANNED}) AS within`,
    [from ? new Date(from) : '-infinity', to ? new Date(to) : 'infinity'],
  );
  return count < MOST_ROWS_SCANNED ? range : all;
}

/** The newest part of `ids` that one statement may scan. */
async function nextWindow(manager: EntityManager, { table, indexed }: Search, ids: IdRange): Promise<IdRange> {
  const count = indexed.values.length;
  const [edge] = await manager.query<{ id: string }[]>(
    `SELECT id FROM ${table} WHERE ${indexed.where} AND id BETWEEN $${count + 1} AND $${count + 2}
     ORDER BY id DESC OFFSET ${MOST_ROWS_SCANNED - 1} LIMIT 1`,
    [...indexed.values, ids.lowest, ids.highest],
  );
  return { ...ids, lowest: edge?.id ?? ids.lowest };
}

/**
 * Finds the newest rows in short statements, however few of them match. `read` applies every filter, times included,
 * and gives at most `most` rows from a range of ids, newest first.
 */
export async function newestFirst<Row extends { id: string }>(
  manager: EntityManager,
  search: Search,
  read: (ids: IdRange, most: number) => Promise<Row[]>,
): Promise<Row[]> {
  const left = await idsToSearch(manager, search);
  if (search.cursor && BigInt(search.cursor) <= BigInt(left.highest)) left.highest = before(search.cursor);
  const found: Row[] = [];
  while (found.length < search.limit && BigInt(left.highest) >= BigInt(left.lowest)) {
    const window = await nextWindow(manager, search, left);
    const most = Math.min(search.limit - found.length, MOST_ROWS_RETURNED);
    const rows = await read(window, most);
    found.push(...rows);
    left.highest = before(rows[most - 1]?.id ?? window.lowest);
  }
  return found;
}

/** An `indexed` condition on those of the columns that are given a value. */
export function equalTo(columns: Record<string, string | undefined>): Search['indexed'] {
  const given = Object.entries(columns).filter(([, value]) => value !== undefined);
  return {
    where: given.map(([name], at) => `${name} = $${at + 1}`).join(' AND '),
    values: given.map(([, value]) => value),
  };
}
