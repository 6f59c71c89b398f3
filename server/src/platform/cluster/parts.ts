// A shared value is stored in parts, so that a small change to a long list is a small write. All pure.
import { crc32 } from 'node:zlib';

const PARTS_OF_A_LIST = 64;

/** The JSON of each part, by the topic that it is stored under. */
export type Parts = Map<string, string>;

export function topicsOfList(topic: string): string[] {
  return Array.from({ length: PARTS_OF_A_LIST }, (_, part) => (part === 0 ? topic : `${topic}/${part}`));
}

/** An item stays in the same part whatever comes and goes around it. */
export function partsOfList(topic: string, items: readonly { id: string }[]): Parts {
  const parts = topicsOfList(topic).map((name) => ({ name, held: [] as unknown[] }));
  for (const item of items) parts[crc32(item.id) % PARTS_OF_A_LIST]?.held.push(item);
  return new Map(parts.filter(({ held }) => held.length > 0).map(({ name, held }) => [name, JSON.stringify(held)]));
}

/** What to write to get from `stored` to `wanted`. Null deletes a part. */
export function changedParts(stored: Parts, wanted: Parts): [topic: string, json: string | null][] {
  return [...new Set([...stored.keys(), ...wanted.keys()])]
    .filter((topic) => stored.get(topic) !== wanted.get(topic))
    .map((topic) => [topic, wanted.get(topic) ?? null]);
}
