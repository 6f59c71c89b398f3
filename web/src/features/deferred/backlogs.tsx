import { Text } from '@mantine/core';
import { deferredApi, type BacklogView } from '@spillway/contract';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { DataTable } from '../../ui/data-table';
import { KeyLink, TextLink } from '../../ui/links';
import { useCommonText } from '../../ui/messages';
import { Panel } from '../../ui/page';
import { Tag } from '../../ui/tags';
import { Time } from '../../ui/time';
import { nameOf } from '../key-state/holds';
import { useDeferredText } from './messages';

export function useBacklogs(): UseQueryResult<{ items: BacklogView[] }> {
  return useApi(deferredApi.list, { env: useEnv() }, { everyMs: 3000, topics: [] });
}

function BacklogStatus({
  backlog: { stale, reportedAt, dead, waiting, unclaimed },
}: {
  backlog: BacklogView;
}): ReactNode {
  const t = useDeferredText();
  if (stale)
    return (
      <>
        <Tag tone="warn">{t.stale}</Tag>{' '}
        <Text span size="xs" c="dimmed">
          {t.lastReport} <Time at={reportedAt} as="ago" />
        </Text>
      </>
    );
  if (unclaimed) return <Tag tone="bad">{t.unclaimed(unclaimed)}</Tag>;
  if (dead > 0) return <Tag tone="bad">{t.needsPerson}</Tag>;
  return waiting > 0 ? <Tag tone="info">{t.pending}</Tag> : <Tag tone="ok">{t.clear}</Tag>;
}

export function BacklogTable({ backlogs, pageSize }: { backlogs: BacklogView[]; pageSize?: number }): ReactNode {
  const t = useDeferredText();
  const common = useCommonText();
  const format = useFormat();
  return (
    <DataTable
      label={t.title}
      rows={backlogs}
      idOf={nameOf}
      pageSize={pageSize}
      columns={[
        { label: common.key, phone: 'title', cell: ({ service, key }) => <KeyLink service={service} name={key} /> },
        { label: common.state, cell: (backlog) => <BacklogStatus backlog={backlog} /> },
        { label: t.waiting, right: true, phone: 'labelled', cell: ({ waiting }) => format.count(waiting) },
        {
          label: t.oldest,
          right: true,
          phone: 'labelled',
          cell: ({ waiting, oldestMs }) => (waiting > 0 ? format.duration(oldestMs) : '–'),
        },
        { label: t.dead, right: true, phone: 'labelled', cell: ({ dead }) => format.count(dead) },
      ]}
    />
  );
}

/** The keys that have work waiting, dead or unclaimed, if any. */
export function BacklogPanel(): ReactNode {
  const t = useDeferredText();
  const env = useEnv();
  const backlogs =
    useBacklogs().data?.items.filter(({ waiting, dead, unclaimed = 0 }) => waiting + dead + unclaimed > 0) ?? [];
  if (backlogs.length === 0) return null;
  return (
    <Panel
      flush
      title={t.title}
      actions={
        <TextLink to="/envs/$env/deferred" params={{ env }} fz="xs">
          {t.seeAll}
        </TextLink>
      }
    >
      <BacklogTable backlogs={backlogs} pageSize={5} />
    </Panel>
  );
}
