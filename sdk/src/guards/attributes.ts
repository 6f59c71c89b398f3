import type { Attributes } from '../engine/types.js';

/** An attribute as text, or `''` if the call has none. */
export function attributeText(attributes: Attributes | undefined, name: string): string {
  const value = attributes?.[name];
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) return '';
  if (typeof value === 'number') return String(value);
  try {
    // Callers without types also pass objects. A database's id converts to text, but a parsed query may not.
    return name in Object.prototype && !Object.hasOwn(attributes ?? {}, name) ? '' : String(value);
  } catch {
    return '';
  }
}
