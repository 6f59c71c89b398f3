// Who may decide a request. All pure.
import { describePlace } from '../../model/document.js';
import { can, type Actor } from '../../platform/actor.js';
import { conflict, forbidden, type Refusal } from '../../platform/http/problem.js';
import type { ApprovalRow, Step } from './approval-row.js';

/** A person and the tokens that they made are one author. */
export function isOwn(actor: Actor, { author }: ApprovalRow): boolean {
  return (actor.personId ?? actor.id) === (author.personId ?? author.id);
}

export function obstacleToDeciding(
  actor: Actor,
  { id, env, status, services, decision }: ApprovalRow,
): Refusal | undefined {
  if (decision) return conflict(`Request ${id} has already been ${status} by ${decision.by}`);
  const beyond = services.filter((service) => !can(actor, 'editor', { env, service }));
  if (beyond.length === 0) return undefined;
  return forbidden(`This needs the editor role on ${beyond.map((service) => service ?? `all of ${env}`).join(', ')}`);
}

export function obstacleToApproving(actor: Actor, request: ApprovalRow, [moved]: readonly Step[]): Refusal | undefined {
  const obstacle = obstacleToDeciding(actor, request);
  if (obstacle) return obstacle;
  if (moved) {
    const what = `The ${moved.kind} of ${describePlace(moved)}`;
    return conflict(`${what} has changed since this was asked for. Reject the request, and make the change again`);
  }
  if (isOwn(actor, request)) return forbidden('You asked for this change, so someone else must approve it');
  if (actor.personId === undefined) return forbidden('Only a person, or a token that a person made, may approve');
  return undefined;
}
