import { describe, expect, it } from 'vitest';
import { ValueTable } from './value-table.js';

const SMALL_BYTES = 64_000;

/** Rows of one number, which is also their weight. */
const tableOf = (bytes?) => new ValueTable(1, (row) => row.get(0), bytes);
const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index}`);

describe('the table of by values', () => {
  it('keeps every value apart as it grows', () => {
    const table = tableOf();
    const values = names('user-', 50_000);
    values.forEach((value, index) => table.rowOf(value, 0)!.set(0, index + 1));
    expect(values.filter((value, index) => table.rowOf(value, 0)!.get(0) !== index + 1)).toEqual([]);
  });

  it('does not grow for idle values', () => {
    const table = tableOf();
    for (const value of names('passer-by-', 100_000)) table.rowOf(value, 0);
    expect(table.size).toBeLessThan(8000);
  });

  it('when full, forgets the least used and stays within its memory', () => {
    const table = tableOf(SMALL_BYTES);
    const heavy = names('heavy-', 300);
    for (const value of heavy) table.rowOf(value, 0)!.set(0, 4);
    for (const value of names('light-', 100_000)) table.rowOf(value, 0)!.set(0, 1);
    expect(heavy.filter((value) => table.rowOf(value, 0)!.get(0) !== 4)).toEqual([]);
    expect(table.size * 17).toBeLessThanOrEqual(SMALL_BYTES);
  });

  it('changes a row only when it is read, once for each change and in order', () => {
    const table = tableOf();
    const values = names('user-', 1000);
    for (const value of values) table.rowOf(value, 0)!.set(0, 1);
    let visits = 0;
    table.changeAll((row) => (visits++, row.set(0, row.get(0) + 1)));
    table.changeAll((row) => row.set(0, row.get(0) * 10));
    expect([table.rowOf('user-1', 0)!.get(0), visits]).toEqual([20, 1]);
    for (const value of names('later-', 10_000)) table.rowOf(value, 0)!.set(0, 1);
    expect(new Set(values.map((value) => table.rowOf(value, 0)!.get(0)))).toEqual(new Set([20]));
    expect([table.rowOf('later-1', 0)!.get(0), visits]).toEqual([1, 1000]);
  });

  it('turns new values away before it forgets one that must be kept', () => {
    const table = tableOf(SMALL_BYTES);
    const kept = names('exhausted-', 10_000).filter((value) => {
      const row = table.rowOf(value, 0);
      row?.set(0, Infinity);
      return row !== undefined;
    });
    expect(kept).toHaveLength(3008);
    expect(kept.filter((value) => table.rowOf(value, 0)?.get(0) !== Infinity)).toEqual([]);
  });
});
