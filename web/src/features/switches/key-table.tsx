import { Group, Stack, Text } from '@mantine/core';
import { metricsApi, type KeyState, type KeySummary, type RuleView } from '@spillway/contract';
import { useMemo, type ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useEnv, useUrlState } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { DataTable, pageOf, type Column } from '../../ui/data-table';
import { KeyLink } from '../../ui/links';
import { useCommonText } from '../../ui/messages';
import { StateBadge, TierLabel } from '../../ui/tags';
import { Time } from '../../ui/time';
import { isUnwell } from '../key-state/concerns';
import { byName, nameOf } from '../key-state/holds';
import { useKeyStateText } from '../key-state/messages';
import { BreakerTag, FailingTag, LimitTag } from './guard-tags';
import { useSwitchText } from './messages';
import { RolloutProgress } from './rollout';
import { SwitchButtons } from './switch-buttons';

const PAGE_SIZE = 30;

interface KeyTableProps {
  views: RuleView[];
  /** Set when all the keys are this service's. */
  service?: string;
  first?: Column<RuleView>;
  groupOf?: (view: RuleView) => string;
}

/** Two lines at most, so that a change of state does not move the rows below. */
function StateCell({ state, summary, heard }: { state: KeyState; summary?: KeySummary; heard: boolean }): ReactNode {
  const t = useSwitchText();
  const { heldBy } = useKeyStateText();
  const format = useFormat();
  const measured = summary?.figures.degradedRate ?? null;
  const sources = [...new Set(state.holds.map(({ source }) => heldBy[source]))];
  const note = [...sources, ...(measured === null ? [] : [t.measured(format.percent(measured))])].join(' · ');
  return (
    <Stack gap={2} justify="center" mih={{ sm: 44 }}>
      <Group gap="2px 6px">
        <StateBadge state={state} unwell={!heard || (summary && isUnwell(summary))} />
        <LimitTag state={state} />
        <BreakerTag breakers={summary?.breakers} force={state.force} />
        {!summary?.breakers.open && <FailingTag figures={summary?.figures} />}
      </Group>
      {state.rollout ? (
        <RolloutProgress rollout={state.rollout} brief />
      ) : (
        state.percent > 0 && (
          <Text size="xs" c="dimmed">
            {note}
          </Text>
        )
      )}
    </Stack>
  );
}

/** Keys with their state, live traffic and switch. */
export function KeyTable({ views, service, first, groupOf }: KeyTableProps): ReactNode {
  const t = useSwitchText();
  const common = useCommonText();
  const format = useFormat();
  const [url] = useUrlState();
  const inSight = new Set(pageOf(views, PAGE_SIZE, url.page).shown.map((view) => view.service));
  const query = { service: [...inSight].join('/') };
  const { data, isError } = useApi(
    metricsApi.summary,
    { env: useEnv(), query },
    { everyMs: 2000, topics: [], keepPrevious: true },
  );
  const summaries = useMemo(() => byName(isError ? [] : data?.keys), [data, isError]);
  const heard = new Set(
    isError ? [] : data?.services.filter(({ status }) => status !== 'silent').map((each) => each.service),
  );
  const none = (
    <Text span c="dimmed">
      –
    </Text>
  );

  const keyCell = (view: RuleView): ReactNode => (
    <>
      <KeyLink service={view.service} name={view.key} bare={service !== undefined} />{' '}
      {!groupOf && view.rule.degrade?.tier && <TierLabel tier={view.rule.degrade.tier} />}
      <Text size="xs" c="dimmed" lineClamp={1}>
        {[view.rule.effect ?? view.rule.description, view.rule.owner].filter(Boolean).join(' · ')}
      </Text>
    </>
  );
  const stateCell = (view: RuleView): ReactNode => (
    <StateCell state={view.state} summary={summaries.get(nameOf(view))} heard={heard.has(view.service)} />
  );
  const trafficCell = (view: RuleView): ReactNode => {
    const qps = summaries.get(nameOf(view))?.figures.qps;
    return qps === undefined ? none : format.perSecond(qps);
  };
  const errorsCell = (view: RuleView): ReactNode => {
    const rate = summaries.get(nameOf(view))?.figures.errorRate ?? null;
    return rate === null ? none : format.percent(rate);
  };

  const columns: Column<RuleView>[] = [
    { label: common.key, cell: keyCell, phone: 'title' },
    { label: common.state, cell: stateCell, width: 260 },
    { label: t.traffic, cell: trafficCell, width: 80, right: true, phone: 'hidden' },
    { label: t.errors, cell: errorsCell, width: 72, right: true, phone: 'hidden' },
    {
      label: t.exercised,
      width: 120,
      phone: 'hidden',
      cell: ({ state }) => (
        <Text size="xs" c="dimmed">
          {state.lastExercisedAt ? <Time at={state.lastExercisedAt} as="ago" /> : common.never}
        </Text>
      ),
    },
    {
      label: common.actions,
      width: 196,
      right: true,
      phone: 'end',
      cell: (view) => (
        <Group gap={6} justify="flex-end">
          <SwitchButtons view={view} />
        </Group>
      ),
    },
  ];
  return (
    <DataTable
      label={t.keys}
      rows={views}
      idOf={nameOf}
      columns={first ? [first, ...columns] : columns}
      groupOf={groupOf}
      pageSize={PAGE_SIZE}
      pageInUrl
    />
  );
}
