import type { Level, levelsApi, ResponseOf } from '@spillway/contract';
import { WHOLE_ENV } from '../../model/document.js';
import type { DocumentSet } from '../../model/document-set.js';
import { shareInEffect, stateOf } from '../../model/key-state.js';
import { RULE } from '../../model/rule-kinds.js';
import { LEVEL } from '../../model/state-kinds.js';

type Preview = ResponseOf<typeof levelsApi.preview>['keys'];

/** The switches that a level would degrade or restore, for one service or the whole environment. */
export function previewLevel(documents: DocumentSet, scope: string, level: Level['level']): Preview {
  const at = { service: scope, key: '' };
  const current = documents.value(LEVEL, at)?.level ?? 0;
  const after = documents.with([{ ...at, kind: LEVEL, value: { level } }]);
  return documents.all(RULE).flatMap((rule) => {
    const { service, key, value } = rule;
    const tier = value.degrade?.tier;
    if (tier === undefined || tier <= current === tier <= level || (scope !== WHOLE_ENV && service !== scope))
      return [];
    const [from, to] = [stateOf(documents, rule), stateOf(after, rule)];
    const shares = { fromPercent: shareInEffect(from), toPercent: shareInEffect(to), shadow: to.shadow };
    return { service, key, tier, effect: value.effect, ...shares };
  });
}
