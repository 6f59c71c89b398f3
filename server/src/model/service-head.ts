import type { SnapshotName } from '@spillway/contract';
import type { ServiceRef } from '../platform/actor.js';

/** A service's latest revision. */
export interface ServiceHead extends ServiceRef {
  epoch: number;
  revision: number;
  changedAt: Date;
}

/** A snapshot's hash begins with when its revision was made, which tells the same number in two histories apart. */
export function datedHash(changedAt: Date, content: string): string {
  return `${changedAt.getTime().toString(36)}.${content}`;
}

export function isDatedAt({ hash }: SnapshotName, changedAt: Date): boolean {
  return hash.startsWith(datedHash(changedAt, ''));
}

/** The same date before other content, for another form of one revision. */
export function withContent(hash: string, content: string): string {
  return hash.slice(0, hash.indexOf('.') + 1) + content;
}
