import { isDeepStrictEqual } from 'node:util';
import { describePlace, edit, WHOLE_ENV, type Kind } from '../../model/document.js';
import { kindNamed } from '../../model/kinds.js';
import { RULE } from '../../model/rule-kinds.js';
import { can, canSee } from '../../platform/actor.js';
import { conflict, forbidden, notFound } from '../../platform/http/problem.js';
import { AuditRow } from '../changes/audit-row.js';
import { requireRoleToChange } from '../changes/authorize.js';
import type { Planner } from '../changes/writer.js';
import { emergencyReverts } from './emergency-revert.js';

function isUntouchedSince(kind: Kind, after: unknown, current: unknown): boolean {
  if (isDeepStrictEqual(after, current)) return true;
  return after !== null && current !== null && kind.continues?.(after, current) === true;
}

/** Plans the change that brings back what an audit entry replaced. Its result is the entry's service. */
export function planRevert(id: string, overwrite: boolean): Planner<string | null> {
  return async (documents, context) => {
    const { env, manager } = documents;
    const entry = /^\d{1,18}$/.test(id) ? await manager.findOneBy(AuditRow, { id, env }) : null;
    if (entry === null || !canSee(context.actor, entry)) throw notFound(`There is no audit entry ${id} in ${env}`);
    const kind = kindNamed(entry.kind);
    if (!kind?.revive) throw conflict(`A ${entry.action} entry cannot be reverted. Undo it where it was made`);
    const place = { service: entry.service ?? WHOLE_ENV, key: entry.key ?? '' };
    const current = (await documents.get(kind, place))?.value ?? null;
    const isEmergency =
      isDeepStrictEqual(entry.after, current) && (await emergencyReverts(manager, [entry], context.now)).has(entry.id);
    const role = isEmergency ? 'operator' : kind.role;
    if (kind === RULE && !isEmergency && !can(context.actor, role, { env, service: place.service })) {
      throw forbidden(
        `This needs the editor role on ${place.service} in ${env}. An operator may revert only a rule's latest edit, within a day, and not its creation, its deletion or a revert`,
      );
    }
    requireRoleToChange(context.actor, env, { kind, role, ...place }, entry.before, entry.after);

    const planned = { result: entry.service, about: [place.service] };
    if (current === null && entry.before === null) return { ...planned, edits: [] };
    if (!overwrite && !isUntouchedSince(kind, entry.after, current)) {
      throw conflict(
        `The ${kind.name} of ${describePlace(place)} has changed since that entry. Revert the later changes first, or send overwrite: true`,
      );
    }
    const value = entry.before === null ? null : kind.revive(entry.before, context);
    return { ...planned, edits: [edit(kind, place, value, { action: 'revert', role, details: { reverts: id } })] };
  };
}
