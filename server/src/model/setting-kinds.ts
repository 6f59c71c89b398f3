import type { Json } from '@spillway/contract';
import type { Kind } from './document.js';

export interface Setting {
  value: Json;
  /** A JSON Schema that the value must meet. */
  schema?: Json;
  description?: string;
}

/** A schema or description that a write leaves out stays; null or empty text removes it. */
export function updatedSetting(stored: Setting | undefined, given: Setting): Setting {
  const { value, schema, description } = { ...stored, ...given };
  return { value, schema: schema ?? undefined, description: description === '' ? undefined : description };
}

export const SETTING: Kind<Setting> = {
  name: 'setting',
  role: 'editor',
  delivered: true,
  revive: (setting) => setting,
};
