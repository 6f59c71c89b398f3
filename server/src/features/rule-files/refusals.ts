// Why an apply is refused, or would be. All pure.
import { describeFaults, MOST_FAULTS, type Comparison, type Difference } from '@spillway/contract';
import { describePlace } from '../../model/document.js';
import type { DocumentSet } from '../../model/document-set.js';
import { liftsState } from '../../model/lifts-state.js';
import { RULE } from '../../model/rule-kinds.js';
import { SETTING } from '../../model/setting-kinds.js';
import { schemaFaultsAt } from '../settings/setting-checks.js';
import type { ApplyPlan, Wanted } from './plan-apply.js';

const MOST_NAMED = 10;

export function whyEditsStand({ changes }: Comparison, { edits }: Wanted): string | undefined {
  const names = changes.filter(({ edited }) => edited).map((change) => `${change.kind} ${describePlace(change)}`);
  if (names.length === 0 || edits === 'overwrite') return undefined;
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return (
    `it would undo edits made outside apply: ${names.slice(0, MOST_NAMED).join(', ')}${more}. ` +
    'Bring the edits into the source, or choose --keep-edits or --overwrite'
  );
}

function whyRuleNotWritten(change: Difference, before: DocumentSet, after: DocumentSet): string | undefined {
  if (change.action === 'create') return undefined;
  const why = liftsState(after, change, before.value(RULE, change), after.value(RULE, change));
  return why && `${describePlace(change)} ${why}`;
}

function whySettingsNotWritten(changes: readonly Difference[], after: DocumentSet): string[] {
  const reasons: string[] = [];
  for (const change of changes) {
    const setting = after.value(SETTING, change);
    const faults = setting ? schemaFaultsAt(after, change, setting) : [];
    if (faults.length > 0) reasons.push(describeFaults(faults));
    // Checking a bad schema may take until its timeout, and there may be a thousand more.
    if (reasons.length === MOST_FAULTS || faults.some(({ field }) => field === 'schema')) break;
  }
  return reasons;
}

/** Asks what the write path will, without its lock, which a viewer must not take. `stored` holds the keys' state too. */
export function foreseeRefusals(stored: DocumentSet, { comparison, edits }: ApplyPlan, wanted: Wanted): string[] {
  const after = stored.with(edits);
  const changesOf = (wantedKind: Difference['kind']): Difference[] =>
    comparison.changes.filter(({ kind }) => kind === wantedKind);
  const reasons = [
    ...changesOf('rule').map((change) => whyRuleNotWritten(change, stored, after)),
    ...whySettingsNotWritten(changesOf('setting'), after),
  ];
  return [whyEditsStand(comparison, wanted), ...reasons].filter((reason) => reason !== undefined);
}
