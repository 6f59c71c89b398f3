// Results go to stdout; progress, notes and errors go to stderr, so that a pipe gets only the result.
import { isatty } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';
import type { JsonOption } from '../options.js';

export const colour = picocolors.createColors(isatty(process.stdout.fd) && process.stdout.hasColors());

/** Escapes the characters in users' text that a terminal would treat as commands or reorder. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Prints `result` for `--json`, and otherwise the lines for a person. */
export function printResult({ json }: JsonOption, result: unknown, lines: () => string[]): void {
  if (json) printJson(result);
  else print(lines().join('\n'));
}

export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** A line that the next one replaces, on a terminal only. Empty text clears it. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text.slice(0, (process.stderr.columns || 80) - 1)}`);
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** Chinese, Japanese and Korean characters fill two columns. */
function widthOf(cell: string): number {
  return stripVTControlCharacters(cell).replace(/[\u2e80-\ud7a3\uff01-\uff60]/g, '  ').length;
}

/** Lines of aligned columns. The caller passes cells through `printable`, since they may hold colour. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string[] {
  const all = [headings.map((heading) => colour.dim(heading.toUpperCase())), ...rows];
  const widths = headings.map((_, at) => all.reduce((widest, row) => Math.max(widest, widthOf(row[at] ?? '')), 0));
  const pad = (cell: string, at: number): string => cell + ' '.repeat((widths[at] ?? 0) - widthOf(cell));
  return all.map((row) => row.map(pad).join('  ').trimEnd());
}
