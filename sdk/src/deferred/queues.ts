// A row's `key` column names its queue: the key and its owner, joined by tabs, which no name can hold. A worker of
// 0.1.0 looks for the bare key, so it never takes these rows, and the table needs no change to hold them.
import type { Identity } from '../sync/types.js';

export interface Queues {
  /** Where this process stores and takes work. */
  own: string;
  /** Where it does so until it knows its environment and service. */
  provisional: string;
  /** Holds what was stored with no owner at all. */
  bare: string;
  /** Starts the name of everyone's provisional queue. */
  provisionalPrefix: string;
}

export function queuesOf(key: string, { names, mark }: Identity): Queues {
  const provisionalPrefix = `${key}\t\t`;
  const provisional = provisionalPrefix + mark;
  return { own: names ? [key, ...names].join('\t') : provisional, provisional, bare: key, provisionalPrefix };
}
