import { ROLES, type Grant } from '@spillway/contract';
import type { Scope } from '../../platform/actor.js';
import type { Catalog } from '../environments/catalog.js';

export const INSTALL_ADMIN: Grant = { role: 'admin', env: null, service: null };

export function withoutRepeats(grants: readonly Grant[]): Grant[] {
  return [...new Map(grants.map((grant) => [JSON.stringify([grant.role, grant.env, grant.service]), grant])).values()];
}

function overlap(one: Grant, other: Grant): Grant[] {
  const areApart = (part: 'env' | 'service'): boolean =>
    one[part] !== null && other[part] !== null && one[part] !== other[part];
  if (areApart('env') || areApart('service')) return [];
  const role = ROLES.indexOf(one.role) < ROLES.indexOf(other.role) ? one.role : other.role;
  return [{ role, env: one.env ?? other.env, service: one.service ?? other.service }];
}

/** Grants that allow exactly what both lists allow. */
export function intersect(ones: readonly Grant[], others: readonly Grant[]): Grant[] {
  return withoutRepeats(ones.flatMap((one) => others.flatMap((other) => overlap(one, other))));
}

/** A misspelt environment is refused, since its role would apply to nothing. A service need not exist yet. */
export async function requireEnvironments(catalog: Catalog, scopes: readonly Scope[]): Promise<void> {
  for (const { env } of scopes) if (env !== null) await catalog.requireEnvironment(env);
}
