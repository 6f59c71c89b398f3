// An operator may take back a rule's latest edit with no approval. That only ever brings back what was in force
// within the last day, and only once.
import { isRecord } from '@spillway/contract';
import type { EntityManager } from 'typeorm';
import { RULE } from '../../model/rule-kinds.js';
import type { AuditRow } from '../changes/audit-row.js';

const RECENT_MS = 86_400_000;

/** Going back to a blank rule is as good as deleting the rule. */
const saysSomething = (rule: unknown): boolean => isRecord(rule) && Object.keys(rule).length > 0;

/** A revert is left out, or an operator could bring back the very change that was taken back. */
export function isRecentRuleEdit({ kind, action, before, after, at }: AuditRow, now: number): boolean {
  const isEdit = kind === RULE.name && action !== 'revert' && saysSomething(before) && after !== null;
  return isEdit && now - at.getTime() <= RECENT_MS;
}

/** The ids of those entries that an operator may revert at once. */
export async function emergencyReverts(manager: EntityManager, entries: AuditRow[], now: number): Promise<Set<string>> {
  const recent = entries.filter((entry) => isRecentRuleEdit(entry, now)).map(({ id }) => id);
  if (recent.length === 0) return new Set();
  const latest = await manager.query<{ id: string }[]>(
    `SELECT id::text FROM audit entry WHERE id = ANY ($1::bigint[]) AND NOT EXISTS (
       SELECT FROM audit later WHERE later.env = entry.env AND later.service = entry.service AND later.key = entry.key
         AND later.kind = entry.kind AND later.id > entry.id)`,
    [recent],
  );
  return new Set(latest.map(({ id }) => id));
}
