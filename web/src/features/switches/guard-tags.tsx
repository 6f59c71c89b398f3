import type { Figures, KeyState, KeySummary } from '@spillway/contract';
import { IconAlertTriangle, IconBolt, IconBoltOff, IconFilter, IconFilterOff } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useFormat } from '../../lib/use-format';
import { Tag } from '../../ui/tags';
import { isFailing } from '../key-state/concerns';
import { useKeyStateText } from '../key-state/messages';
import { useSwitchText } from './messages';

/** Shows nothing while every breaker is closed and not forced. */
export function BreakerTag({
  breakers,
  force,
}: {
  breakers?: KeySummary['breakers'];
  force?: KeyState['force'];
}): ReactNode {
  const t = useSwitchText();
  const { forced } = useKeyStateText();
  if (force)
    return (
      <Tag tone={force.to === 'open' ? 'bad' : 'info'} icon={force.to === 'open' ? IconBoltOff : IconBolt}>
        {forced[force.to]}
      </Tag>
    );
  if (breakers?.open)
    return (
      <Tag tone="bad" icon={IconBoltOff}>
        {t.breakerOpen(breakers.open, breakers.instances)}
      </Tag>
    );
  if (breakers?.halfOpen)
    return (
      <Tag tone="warn" icon={IconBolt}>
        {t.breakerTesting(breakers.halfOpen, breakers.instances)}
      </Tag>
    );
  return null;
}

/** A suspension outranks a plan's tightening. */
export function LimitTag({ state }: { state?: KeyState }): ReactNode {
  const t = useSwitchText();
  if (state?.suspended)
    return (
      <Tag tone="warn" icon={IconFilterOff}>
        {t.suspended}
      </Tag>
    );
  return (
    Boolean(state?.tightened?.length) && (
      <Tag tone="warn" icon={IconFilter}>
        {t.tightened}
      </Tag>
    )
  );
}

export function FailingTag({ figures }: { figures?: Figures }): ReactNode {
  const t = useSwitchText();
  const format = useFormat();
  return (
    figures &&
    isFailing(figures) && (
      <Tag tone="bad" icon={IconAlertTriangle}>
        {t.failing(format.percent(figures.errorRate ?? 0))}
      </Tag>
    )
  );
}
