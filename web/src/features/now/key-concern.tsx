import { Text } from '@mantine/core';
import { metricsApi, rulesApi, type Figures } from '@spillway/contract';
import { IconFilter, IconHandStop, IconRobot } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { hasStatus, useApi } from '../../lib/query';
import type { Current } from '../../lib/target';
import { useEnv } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { KeyLink } from '../../ui/links';
import { StateBadge, Tag, useTierName } from '../../ui/tags';
import { Time } from '../../ui/time';
import type { Tone } from '../../ui/tones';
import { useBreakerText } from '../key-state/breaker-messages';
import { Causes } from '../key-state/cause';
import { isFailing, isLimiting, type Concern } from '../key-state/concerns';
import { blankView, perSecond } from '../key-state/holds';
import { BreakerTag, FailingTag, LimitTag } from '../switches/guard-tags';
import { RolloutControls } from '../switches/rollout';
import { SuspendButton } from '../switches/suspend-dialogs';
import { SwitchButtons } from '../switches/switch-buttons';
import { useTriggerText } from '../triggers/messages';
import { TriggerButtons } from '../triggers/trigger-buttons';
import { TriggerWhy } from '../triggers/trigger-why';
import { ConcernCard } from './concern-card';
import { useNowText } from './messages';

function toneOf({ view, summary, trigger }: Concern): Tone {
  if (trigger?.askedAt ?? trigger?.latched) return 'auto';
  const killed = view?.state.percent === 100 && !view.state.shadow;
  if (killed || summary?.breakers.open || (summary && isFailing(summary.figures))) return 'bad';
  return view?.state.pin ? 'info' : 'warn';
}

function Tags({ concern: { view, summary, trigger } }: { concern: Concern }): ReactNode {
  const t = useNowText();
  const triggerText = useTriggerText();
  const format = useFormat();
  const figures = summary?.figures;
  return (
    <>
      {trigger?.askedAt && (
        <Tag tone="auto" icon={IconHandStop}>
          {triggerText.asks}
        </Tag>
      )}
      {trigger?.latched && (
        <Tag tone="auto" icon={IconHandStop}>
          {triggerText.latched}
        </Tag>
      )}
      {view && (view.state.percent > 0 || view.state.pin) && <StateBadge state={view.state} />}
      <LimitTag state={view?.state} />
      <BreakerTag breakers={summary?.breakers} force={view?.state.force} />
      <FailingTag figures={figures} />
      {figures && isLimiting(figures) && (
        <Tag tone="warn" icon={IconFilter}>
          {t.limiting(format.percent((100 * (figures.counts.limited ?? 0)) / figures.calls))}
        </Tag>
      )}
      {trigger?.why.code === 'confirming' && (
        <Tag tone="auto" icon={IconRobot}>
          {t.aboutToAct}
        </Tag>
      )}
    </>
  );
}

function Traffic({ figures, tier, effect }: { figures?: Figures; tier?: number; effect?: string }): ReactNode {
  const t = useNowText();
  const format = useFormat();
  const tierName = useTierName();
  const affected = figures && perSecond(figures, 'degraded', 'limited', 'open', 'errors', 'timeouts');
  const parts = [
    figures &&
      (figures.calls > 0 ? t.affected(format.perSecond(affected ?? 0), format.perSecond(figures.qps)) : t.noCalls),
    figures?.degradedRate && t.degraded(format.percent(figures.degradedRate)),
    tier && tierName(tier),
    effect && t.usersSee(effect),
  ];
  return (
    <Text size="xs" c="dimmed">
      {parts.filter(Boolean).join(' · ')}
    </Text>
  );
}

function BreakerCause({ tripped }: Pick<Current['breakers'], 'tripped'>): ReactNode {
  const t = useBreakerText();
  const first = tripped.toSorted((a, b) => a.since.localeCompare(b.since))[0];
  return (
    first && (
      <Text>
        <Text span inherit fw={500}>
          {t.moves.open}
        </Text>{' '}
        <Text span inherit c="dimmed">
          · <Time at={first.since} as="ago" /> · {t.reason(first.reason)}
        </Text>
      </Text>
    )
  );
}

export function KeyConcern({ concern, gone }: { concern: Concern; gone: boolean }): ReactNode {
  const t = useNowText();
  const { service, key, summary, trigger } = concern;
  const target = { env: useEnv(), service, key };
  const fetched = useApi(rulesApi.get, target, { enabled: !concern.view });
  const view = concern.view ?? (hasStatus(fetched.error, 404) ? blankView(concern) : fetched.data);
  const link = <KeyLink service={service} name={key} />;
  const tripped = summary && summary.breakers.open + summary.breakers.halfOpen > 0 && !view?.state.force;
  const current = useApi(metricsApi.current, target, { enabled: tripped || !summary, everyMs: 2000, topics: [] }).data;
  const degrades = !view?.state.shadow && Boolean(view?.state.percent || trigger?.askedAt);
  const details = (
    <>
      {view && <Causes state={view.state} />}
      {tripped && current && <BreakerCause tripped={current.breakers.tripped} />}
      {trigger && <TriggerWhy trigger={trigger} />}
      {view?.state.rollout && <RolloutControls view={view} rollout={view.state.rollout} />}
      <Traffic
        figures={(summary ?? current)?.figures}
        tier={view?.rule.degrade?.tier}
        effect={degrades ? view?.rule.effect : undefined}
      />
    </>
  );
  // It keeps its height while the pointer is over the list, so that the rows below stay put.
  if (gone)
    return (
      <ConcernCard
        tone="ok"
        head={
          <>
            {link}
            <Tag tone="ok">{t.resolved}</Tag>
          </>
        }
      >
        <div style={{ display: 'contents', visibility: 'hidden' }}>{details}</div>
      </ConcernCard>
    );
  return (
    <ConcernCard
      tone={toneOf(concern)}
      head={
        <>
          {link}
          <Tags concern={concern} />
        </>
      }
      actions={
        <>
          {trigger && <TriggerButtons trigger={trigger} />}
          {view && summary && isLimiting(summary.figures) && <SuspendButton view={view} />}
          {view && <SwitchButtons view={view} />}
        </>
      }
    >
      {details}
    </ConcernCard>
  );
}
