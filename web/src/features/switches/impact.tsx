import { Stack, Text } from '@mantine/core';
import { metricsApi, type Hold, type KeyState, type RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { Facts } from '../../ui/page';
import { HoldCauses } from '../key-state/cause';
import { StateChange, type Shown } from '../key-state/state-change';
import { useSwitchText } from './messages';

export const greatest = (holds: Hold[]): number => Math.max(0, ...holds.map(({ percent }) => percent));

export const otherHolds = ({ holds }: KeyState): Hold[] => holds.filter(({ source }) => source !== 'manual');

/** The state that a key would have with its manual hold at this share. */
export function withManual(state: KeyState, percent: number): Shown {
  return { pin: state.pin, percent: Math.max(percent, greatest(otherHolds(state))) };
}

/** What an action on a key will do: the change, the instances, the traffic and what users will see. */
export function Impact({ view: { service, key, rule, state }, to }: { view: RuleView; to?: Shown }): ReactNode {
  const t = useSwitchText();
  const format = useFormat();
  const { data } = useApi(metricsApi.current, { env: useEnv(), service, key }, { everyMs: 2000 });
  const instances = data?.service.instances;
  const reach = data && (instances ? t.reach(instances, format.perSecond(data.figures.qps)) : t.nobody);
  const effect = state.shadow ? t.noEffect : (rule.effect ?? t.fallback);
  return (
    <Facts
      items={[
        [t.change, to && <StateChange from={state} to={{ ...to, shadow: state.shadow }} />],
        [t.reaches, reach ?? '…'],
        [t.usersSee, to && !to.pin && to.percent > 0 && effect],
      ]}
    />
  );
}

export function RemainingHolds({ title, holds }: { title: string; holds: Hold[] }): ReactNode {
  return (
    holds.length > 0 && (
      <Stack gap={4}>
        <Text c="warn" fw={600}>
          {title}
        </Text>
        <HoldCauses holds={holds} />
      </Stack>
    )
  );
}
