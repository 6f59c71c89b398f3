// When a temporary hold or level placed over someone else's expires, the earlier one is in force again. All pure.
import { earliest } from '../platform/time.js';
import type { Attribution } from './attribution.js';

export interface Covering<Value> {
  /** What is in force again when this expires. */
  covers?: Value;
}

const endOf = ({ expiresAt }: Attribution): number => earliest(expiresAt) ?? Infinity;

/** The value and all that it covers, from the top down. */
export function layersOf<Value extends Covering<Value>>(top: Value | null | undefined): Value[] {
  return top ? [top, ...layersOf(top.covers)] : [];
}

/** One person's expiry must not lift what another placed. A lower value than theirs replaces it. */
export function placeOver<Value extends Attribution & Covering<Value>>(
  current: Value | null | undefined,
  next: Value,
  strengthOf: (value: Value) => number,
): Value {
  const covers = layersOf(current).find(
    (layer) => layer.actor !== next.actor && endOf(layer) > endOf(next) && strengthOf(layer) <= strengthOf(next),
  );
  return covers ? { ...next, covers } : next;
}
