import { auditApi, type AuditEntry } from '@spillway/contract';
import { useApi } from '../../lib/query';
import type { Target } from '../../lib/target';
import { levelIn } from '../audit/entry-values';

/** The latest changes that bear on a key, newest first: its own, and those of levels that reach its tier. */
export function useChanges({ env, service, key }: Target, tier: number | undefined): AuditEntry[] | undefined {
  const own = useApi(auditApi.list, { env, query: { service, key, limit: 100 } }).data?.items;
  const levels =
    useApi(auditApi.list, { env, query: { kind: 'level', limit: 50 } }, { enabled: tier !== undefined }).data?.items ??
    [];
  const reaches = (entry: AuditEntry): boolean =>
    (entry.service ?? service) === service &&
    Math.max(levelIn(entry.before), levelIn(entry.after)) >= (tier ?? Infinity);
  // A setting may have the same name as a key.
  return (
    own &&
    [...own.filter(({ kind }) => kind !== 'setting'), ...levels.filter(reaches)].sort((a, b) =>
      b.at.localeCompare(a.at),
    )
  );
}
