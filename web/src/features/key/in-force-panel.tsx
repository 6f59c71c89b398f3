import { Stack } from '@mantine/core';
import type { RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { Panel } from '../../ui/page';
import { Causes } from '../key-state/cause';
import { isAbnormal } from '../key-state/holds';
import { RolloutControls } from '../switches/rollout';
import { useKeyText } from './messages';

/** Nothing while nothing is. */
export function InForcePanel({ view }: { view: RuleView }): ReactNode {
  const t = useKeyText();
  const { state } = view;
  if (!isAbnormal(state)) return null;
  return (
    <Panel title={t.inForce}>
      <Stack gap="sm">
        <Causes state={state} />
        {state.rollout && <RolloutControls view={view} rollout={state.rollout} />}
      </Stack>
    </Panel>
  );
}
