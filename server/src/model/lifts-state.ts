import type { KeyState, Limit, Rule } from '@spillway/contract';
import type { Place } from './document.js';
import type { DocumentSet } from './document-set.js';
import { shareInEffect, stateOf } from './key-state.js';
import { KEY_STATE_KINDS, SUSPENSIONS } from './state-kinds.js';
import { limitNamed, whyNotTightened } from './tighten.js';

/** A rate for each user, or for each instance, lets far more through than the same rate for them all. */
function partitionOf(limit: Limit | undefined): string {
  return `${limit?.scope ?? 'instance'} ${limit && 'by' in limit ? (limit.by ?? '') : ''}`;
}

function loosens({ tightened = [] }: KeyState, before: Rule, after: Rule): boolean {
  return tightened.some(
    (each) =>
      whyNotTightened(after, each) !== undefined ||
      partitionOf(limitNamed(after, each.limit)) !== partitionOf(limitNamed(before, each.limit)),
  );
}

/** Why the rule at `place` may not go from `before` to `after`, given what is in force on the key. Pure. */
export function liftsState(
  documents: DocumentSet,
  place: Place,
  before: Rule | undefined,
  after: Rule | undefined,
): string | undefined {
  if (after === undefined && documents.get(SUSPENSIONS, place)) {
    return 'has limits suspended, which needs its rule. End the suspension first';
  }
  if (after === undefined && KEY_STATE_KINDS.some((kind) => documents.get(kind, place))) {
    return 'is held, pinned or forced, which needs its rule. Release that first';
  }
  const [was, state] = [stateOf(documents, place, before ?? {}), stateOf(documents, place, after ?? {})];
  if (shareInEffect(state) < shareInEffect(was)) {
    return 'is degraded, and this change of its rule would switch it back on. Restore it, or pin it to normal, first';
  }
  if (state.force && (after?.breaker === undefined || after.breaker.mode === 'shadow')) {
    return 'has a forced breaker, which needs a breaker that is enforced. Release the force first';
  }
  if (before && after && loosens(state, before, after)) {
    return 'has a limit that a plan has tightened, and this change would lift that. Undo the plan first';
  }
  return undefined;
}
