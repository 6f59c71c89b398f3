import { faultAt, type ValidationIssue, type Plan, type PlanStep, type Rule } from '@spillway/contract';
import { describePlace } from '../../model/document.js';
import type { DocumentSet } from '../../model/document-set.js';
import { placesOfStep } from '../../model/plan-kinds.js';
import { RULE } from '../../model/rule-kinds.js';
import { whyNotTightened } from '../../model/tighten.js';
import { nextStart } from './schedule.js';

function scheduleFaults({ schedule }: Plan, now: number): ValidationIssue[] {
  try {
    if (schedule === undefined || nextStart(schedule, now) !== undefined) return [];
    return [faultAt(['plan', 'schedule', 'cron'], 'never comes round')];
  } catch (error) {
    const advice = 'needs a cron of five fields, such as 0 20 * * 5, and a time zone such as Asia/Shanghai';
    return [faultAt(['plan', 'schedule'], `${advice} (${(error as Error).message})`)];
  }
}

function whyIdle({ tighten }: PlanStep, rule: Rule | undefined): string | undefined {
  if (rule === undefined) return 'has no rule';
  if (tighten) return whyNotTightened(rule, tighten);
  return rule.degrade?.mode === 'shadow' ? 'is in shadow mode, where a hold degrades nothing' : undefined;
}

/** What would keep a plan from doing what it says. It is reported on saving, and not first during an incident. */
export function planFaults(plan: Plan, documents: DocumentSet, now: number): ValidationIssue[] {
  const stepFaults = plan.steps.flatMap((step, index) =>
    placesOfStep(step).flatMap((place) => {
      const why = whyIdle(step, documents.value(RULE, place));
      return why === undefined ? [] : faultAt(['plan', 'steps', index], `${describePlace(place)} ${why}`);
    }),
  );
  return [...stepFaults, ...scheduleFaults(plan, now)];
}
