// The two things that a canary can change, and what differs between them.
import { isDeepStrictEqual } from 'node:util';
import type { Json, Rule } from '@spillway/contract';
import { RULE_CANARY, SETTING_CANARY, type StoredCanary } from '../../model/canary-kinds.js';
import { describePlace, edit, type Edit, type EditNote, type Kind, type Place } from '../../model/document.js';
import type { DocumentSet } from '../../model/document-set.js';
import { stateOf } from '../../model/key-state.js';
import { liftsState } from '../../model/lifts-state.js';
import { RULE } from '../../model/rule-kinds.js';
import { SETTING } from '../../model/setting-kinds.js';
import { conflict } from '../../platform/http/problem.js';
import { requireValidSetting } from '../settings/setting-checks.js';
import type { CanaryMove } from './canary-moves.js';

export interface Subject {
  of: 'rule' | 'setting';
  kind: Kind;
  canaryKind: Kind<StoredCanary>;
  /** The document as it is with the new value. */
  changed(documents: DocumentSet, place: Place, value: unknown): unknown;
  /** Why the value would undo state that is in force, if it would. */
  whyLifts(documents: DocumentSet, place: Place, value: unknown): string | undefined;
  /** Throws unless the value could be saved for all, since some instances are about to obey it. */
  requireSavable(documents: DocumentSet, place: Place, value: unknown): void;
}

/** A suspended limit refuses nothing, so a bad one would be judged healthy and reach every instance. */
function changesSuspendedLimits(documents: DocumentSet, place: Place, { limits }: Rule): string | undefined {
  return stateOf(documents, place).suspended && !isDeepStrictEqual(limits, documents.value(RULE, place)?.limits)
    ? 'has limits suspended, so a canary cannot judge a change to them. Save the change, or end the suspension first'
    : undefined;
}

export const RULE_SUBJECT: Subject = {
  of: 'rule',
  kind: RULE,
  canaryKind: RULE_CANARY,
  changed: (_documents, _place, value) => value,
  whyLifts: (documents, place, value) =>
    liftsState(documents, place, documents.value(RULE, place), value as Rule) ??
    changesSuspendedLimits(documents, place, value as Rule),
  requireSavable(documents, place, value) {
    const why = this.whyLifts(documents, place, value);
    if (why !== undefined) throw conflict(`${describePlace(place)} ${why}`);
  },
};

export const SETTING_SUBJECT: Subject = {
  of: 'setting',
  kind: SETTING,
  canaryKind: SETTING_CANARY,
  changed: (documents, place, value) => ({ ...documents.value(SETTING, place), value }),
  whyLifts: () => undefined,
  requireSavable(documents, place, value) {
    requireValidSetting(documents, place, { ...documents.value(SETTING, place), value: value as Json });
  },
};

export const SUBJECTS = [RULE_SUBJECT, SETTING_SUBJECT];

export function moveEdits(
  subject: Subject,
  place: Place,
  move: CanaryMove,
  documents: DocumentSet,
  details?: EditNote['details'],
): Edit[] {
  const note = { action: `canary.${move.action}`, details };
  // Starting a canary changes a definition, and needs an editor. Advancing it or rolling it back never waits for
  // approval.
  const steered: EditNote = { ...note, role: 'operator' };
  if ('canary' in move) return [edit(subject.canaryKind, place, move.canary, steered)];
  const canary = documents.value(subject.canaryKind, place);
  if (move.action === 'rollback' || canary === undefined) return [edit(subject.canaryKind, place, null, steered)];
  const saved = subject.changed(documents, place, canary.value);
  return [
    edit(subject.canaryKind, place, null, { ...steered, bookkeeping: true }),
    edit(subject.kind, place, saved, { ...note, expectedVersion: canary.baseVersion }),
  ];
}
