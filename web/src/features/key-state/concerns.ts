import type { Figures, KeySummary, RuleView, TriggerStatus } from '@spillway/contract';
import { byName, isOverridden, nameOf } from './holds';

/** One key that is not normal, with all that is known of it. */
export interface Concern {
  service: string;
  key: string;
  /** Missing for a key that nothing holds, pins or forces. */
  view?: RuleView;
  summary?: KeySummary;
  trigger?: TriggerStatus;
}

/** Fewer errors than these are the noise of any dependency. */
const FAILING = { errorRate: 5, realCalls: 20 };
const LIMITED_SHARE = 0.01;

export function isFailing({ errorRate, realCalls }: Figures): boolean {
  return realCalls >= FAILING.realCalls && (errorRate ?? 0) >= FAILING.errorRate;
}

export function isLimiting({ counts: { limited = 0 }, calls }: Figures): boolean {
  return limited > 0 && limited >= calls * LIMITED_SHARE;
}

export function isUnwell({ figures, breakers }: Pick<KeySummary, 'figures' | 'breakers'>): boolean {
  return isFailing(figures) || breakers.open + breakers.halfOpen > 0;
}

function isHeldOnlyByLevel({ state }: RuleView): boolean {
  return !isOverridden(state) && state.holds.every(({ source }) => source === 'level');
}

/** Worst first. The order depends on no live figure, so that rows do not swap places from second to second. */
const SEVERITIES: ((concern: Concern) => unknown)[] = [
  ({ trigger }) => trigger?.askedAt ?? trigger?.latched,
  ({ summary }) => summary && isUnwell(summary),
  ({ view }) => view && !isHeldOnlyByLevel(view) && (view.state.percent === 100 || view.state.force?.to === 'open'),
  ({ view }) => view && !isHeldOnlyByLevel(view) && view.state.percent > 0,
  ({ trigger }) => trigger?.why.code === 'confirming' && trigger.mode !== 'shadow',
  ({ summary }) => summary && isLimiting(summary.figures),
  ({ view }) => view && !isHeldOnlyByLevel(view),
];

/** Keys that only a level holds are left out: the level's own card covers them. */
export function concernsOf(
  abnormal: RuleView[],
  summaries: KeySummary[] = [],
  triggers: TriggerStatus[] = [],
): Concern[] {
  const [viewOf, summaryOf, triggerOf] = [byName(abnormal), byName(summaries), byName(triggers)];
  return [...byName([...abnormal, ...summaries, ...triggers])]
    .map(([name, { service, key }]) => {
      const concern = {
        service,
        key,
        view: viewOf.get(name),
        summary: summaryOf.get(name),
        trigger: triggerOf.get(name),
      };
      return { concern, severity: SEVERITIES.findIndex((applies) => applies(concern)) };
    })
    .filter(({ severity }) => severity >= 0)
    .sort((a, b) => a.severity - b.severity || (nameOf(a.concern) < nameOf(b.concern) ? -1 : 1))
    .map(({ concern }) => concern);
}
