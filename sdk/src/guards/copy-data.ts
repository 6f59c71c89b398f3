import { types } from 'node:util';

/**
 * A deep copy of arrays, plain objects, maps, sets, dates and buffers. An instance of any other class is passed as it
 * is: `structuredClone` would strip it of its methods, and throw on a function.
 */
export function copyData(value: unknown, copies = new Map<object, unknown>()): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (types.isDate(value)) return new Date(value);
  if (Buffer.isBuffer(value)) return Buffer.from(value);
  const copy = shellOf(value);
  if (copy === undefined) return value;
  copies.set(value, copy);
  if (copy instanceof Map) {
    for (const [key, item] of value as Map<unknown, unknown>) copy.set(key, copyData(item, copies));
  } else if (copy instanceof Set) {
    for (const item of value as Set<unknown>) copy.add(copyData(item, copies));
  } else {
    const fields = copy as Record<string, unknown>;
    for (const name of Object.keys(fields)) fields[name] = copyData(fields[name], copies);
  }
  return copy;
}

/** How many prototypes stand above an object. It tells a plain one from a class's in any realm, such as Jest's. */
function depthOf(value: object): number {
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype === null ? 0 : 1 + depthOf(prototype);
}

/** An empty collection, or a shallow copy, in which even a field named `__proto__` is already its own. */
function shellOf(value: object): object | undefined {
  const depth = depthOf(value);
  if (depth === 0) return Object.assign(Object.create(null) as object, value);
  if (depth === 1) return { ...value };
  if (depth > 2) return undefined;
  if (Array.isArray(value)) return [...(value as unknown[])];
  if (types.isMap(value)) return new Map();
  return types.isSet(value) ? new Set() : undefined;
}
