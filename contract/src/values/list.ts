import * as z from 'zod';
import { MOST_FAULTS } from './check.js';

type ListDefinition = z.core.$ZodArrayDef & { most: number };

/** Zod's own array checks every item, and a million wrong ones take seconds and a gigabyte to describe. */
const List = /* @__PURE__ */ z.core.$constructor<z.ZodArray, ListDefinition>('List', (schema, definition) => {
  const array: z.core.$constructor<z.ZodArray> = z.ZodArray;
  array.init(schema, definition);
  const parseAsArray = schema._zod.parse.bind(schema._zod);
  schema._zod.parse = (payload, context) => {
    const items: unknown = payload.value;
    if (!Array.isArray(items) || items.length > definition.most) return parseAsArray(payload, context);
    const clean: unknown[] = [];
    for (const [at, value] of (items as unknown[]).entries()) {
      const checked = definition.element._zod.run({ value, issues: [] }, context) as z.core.ParsePayload;
      clean.push(checked.value);
      payload.issues.push(...z.core.util.prefixIssues(at, checked.issues));
      if (payload.issues.length < MOST_FAULTS) continue;
      payload.aborted = true;
      break;
    }
    payload.value = clean;
    return payload;
  };
});

/** A list in a request. Checking stops once it has found as many faults as an answer shows. */
export function list<Item extends z.ZodType>(item: Item, most: number): z.ZodArray<Item> {
  return (new List({ type: 'array', element: item, most }) as z.ZodArray<Item>).max(most);
}
