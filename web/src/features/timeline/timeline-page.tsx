import { Button, Group, NativeSelect } from '@mantine/core';
import { toMs } from '@spillway/contract';
import { IconDownload, IconTimelineEvent } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { download } from '../../lib/download';
import { utc } from '../../lib/formats';
import { endOfSecond, instantOf } from '../../lib/instants';
import { useEnv, useUrlState } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { useNow } from '../../lib/use-now';
import { Choice } from '../../ui/choice';
import { Page, Panel } from '../../ui/page';
import { ServiceFilter } from '../../ui/service-filter';
import { Empty, Loaded, Loading, Notice } from '../../ui/states';
import { InstantField } from '../../ui/url-fields';
import { EventList } from '../audit/event-list';
import { markdownReport } from './markdown';
import { useTimelineText } from './messages';
import { useEvents, type TimelineEvent } from './use-events';

const RANGES = ['1h', '6h', '1d', '7d'] as const;
const ROWS_AT_A_TIME = 40;

type Range = (typeof RANGES)[number] | 'custom';

function useRange(): { range: Range; from?: string; to?: string } {
  const [url] = useUrlState();
  const now = useNow(60_000);
  if (url.range === 'custom') return { range: 'custom', from: instantOf(url.from), to: endOfSecond(instantOf(url.to)) };
  const range = RANGES.find((each) => each === url.range) ?? RANGES[0];
  return { range, from: new Date(now - toMs(range)).toISOString() };
}

function Events({ events }: { events: TimelineEvent[] }): ReactNode {
  const t = useTimelineText();
  const [shown, setShown] = useState(ROWS_AT_A_TIME);
  if (events.length === 0)
    return (
      <Empty icon={IconTimelineEvent} title={t.empty}>
        {t.emptyHint}
      </Empty>
    );
  return (
    <>
      <EventList key={shown} items={events.slice(0, shown)} show={({ row }) => row()} />
      {events.length > shown && (
        <Group justify="center" p="xs">
          <Button variant="subtle" size="xs" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
            {t.older}
          </Button>
        </Group>
      )}
    </>
  );
}

export default function TimelinePage(): ReactNode {
  const t = useTimelineText();
  const format = useFormat();
  const env = useEnv();
  const [url, setUrl] = useUrlState();
  const { service, show = 'all' } = url;
  const { range, from, to } = useRange();
  const { events, cutAt, queries } = useEvents({ service, from, to }, show);
  const failed = queries.find(({ isError }) => isError);
  const complete = queries.every(({ isSuccess, isPlaceholderData }) => isSuccess && !isPlaceholderData);

  function exportMarkdown(): void {
    const span = `${utc(from ?? events.at(-1)?.at ?? 0)} – ${utc(to ?? Date.now())}`;
    const rows = events.toReversed().map(({ at, cells }) => [utc(at).replace(' UTC', ''), ...cells()]);
    const report = markdownReport(
      t.heading(service ? `${env}/${service}` : env),
      cutAt ? [span, t.cut(utc(cutAt))] : [span],
      t.columns,
      rows,
    );
    download(`spillway-timeline-${env}.md`, report, 'text/markdown');
  }
  const exportButton = (
    <Button
      variant="default"
      disabled={!complete || events.length === 0}
      leftSection={<IconDownload size={16} aria-hidden />}
      onClick={exportMarkdown}
    >
      {t.export}
    </Button>
  );

  return (
    <Page title={t.title} lead={t.lead} actions={exportButton}>
      <Group gap="xs" align="center">
        <ServiceFilter />
        <NativeSelect
          aria-label={t.show}
          value={show}
          onChange={(event) => setUrl({ show: event.currentTarget.value })}
          data={Object.entries(t.sources).map(([value, label]) => ({ value, label }))}
        />
        <Choice<Range>
          bare
          label={t.range}
          value={range}
          options={[...RANGES.map((each) => [each, each] as const), ['custom', t.custom]]}
          onChange={(next) => setUrl({ range: next, from: next === 'custom' ? from : undefined, to: undefined })}
        />
      </Group>
      {range === 'custom' && (
        <Group gap="xs" mt={-8}>
          <InstantField param="from" label={t.from} />
          <InstantField param="to" label={t.to} />
        </Group>
      )}
      {cutAt && <Notice tone="info">{t.cut(format.dateTime(cutAt))}</Notice>}
      <Panel flush>
        {failed && <Loaded query={failed}>{() => null}</Loaded>}
        {queries.some(({ isPending }) => isPending) ? (
          <Loading />
        ) : (
          (events.length > 0 || !failed) && <Events key={JSON.stringify(url)} events={events} />
        )}
      </Panel>
    </Page>
  );
}
