import { showTrigger, type TriggerStatus } from '@spillway/contract';
import { toInstant } from '../../platform/time.js';
import { inspect } from './decide.js';
import { observationOf, storedState, type TriggerInputs, type Trigger } from './trigger-documents.js';
import { RESTING } from './trigger-state.js';
import { explain } from './wording.js';

/** Any node can say this, since it needs only the stored state and the fleet's metrics. */
export function statusOf(trigger: Trigger, inputs: TriggerInputs): TriggerStatus {
  const { service, key, definition, hold } = trigger;
  const { state, reason } = definition
    ? inspect(
        definition,
        storedState(inputs.documents, trigger),
        observationOf(trigger, definition.windowMs, inputs),
        inputs.now,
      )
    : { state: { ...RESTING, percent: hold?.percent ?? 0 }, reason: { code: 'off' as const, readings: [] } };
  return {
    service,
    key,
    mode: definition?.mode ?? 'off',
    percent: state.percent,
    relapses: state.relapses,
    latched: state.latched,
    askedAt: state.askedAt === null ? null : toInstant(state.askedAt),
    why: explain(reason, inputs.now),
    effective: definition ? showTrigger(definition) : null,
  };
}

export function isActive({ percent, askedAt, why }: TriggerStatus): boolean {
  return percent > 0 || askedAt !== null || why.next !== null;
}
