import { can, type Actor, type Scope } from '../../../platform/actor.js';
import { ADMIN_TOKEN_ID } from '../credentials/roster.js';
import type { TokenRow } from '../rows.js';

function isAdminOf(actor: Actor, token: TokenRow): boolean {
  const scopes: Scope[] = token.kind === 'sdk' ? [token] : token.grants;
  return scopes.every((scope) => can(actor, 'admin', scope));
}

/** A token may manage only itself and the tokens that it made, not the other tokens of the same person. */
function holds(actor: Actor, token: TokenRow): boolean {
  if (actor.kind === 'person') return token.ownerId === actor.id;
  if (actor.id === ADMIN_TOKEN_ID) return token.ownerId === null;
  return token.id === actor.id || token.parentId === actor.id;
}

export const canRevoke = (actor: Actor, token: TokenRow): boolean => holds(actor, token) || isAdminOf(actor, token);

/** Rotating shows the new secret, so not even an admin may rotate a token that acts as somebody else. */
export const canRotate = (actor: Actor, token: TokenRow): boolean =>
  token.kind === 'sdk' ? isAdminOf(actor, token) : holds(actor, token);
