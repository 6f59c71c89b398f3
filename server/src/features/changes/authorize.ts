import { servicesConcerned, type Edit } from '../../model/document.js';
import { requireRole, type Actor } from '../../platform/actor.js';

/** Refuses an actor who lacks the edit's role on any service that a change between these values concerns. */
export function requireRoleToChange(
  actor: Actor,
  env: string,
  target: Pick<Edit, 'kind' | 'service' | 'role' | 'concerns'>,
  ...values: unknown[]
): void {
  for (const service of servicesConcerned(target, ...values)) requireRole(actor, target.role, { env, service });
}
