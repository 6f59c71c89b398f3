import { Stack, Text } from '@mantine/core';
import type { BacklogView } from '@spillway/contract';
import { IconInbox } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useFormat } from '../../lib/use-format';
import { DataTable } from '../../ui/data-table';
import { Page, Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { Name } from '../../ui/tags';
import { nameOf } from '../key-state/holds';
import { BacklogTable, useBacklogs } from './backlogs';
import { useDeferredText } from './messages';

function DeadLetters({ backlog }: { backlog: BacklogView }): ReactNode {
  const t = useDeferredText();
  const format = useFormat();
  const { dead, deadLetters } = backlog;
  const title = t.deadOf(nameOf(backlog));
  return (
    <Panel
      flush
      title={title}
      actions={
        dead > deadLetters.length && (
          <Text size="xs" c="dimmed">
            {t.latest(deadLetters.length, dead)}
          </Text>
        )
      }
    >
      <Text c="dimmed" px="md" pt="xs">
        {t.deadHint}
      </Text>
      <DataTable
        label={title}
        rows={deadLetters}
        idOf={({ id }) => id}
        columns={[
          { label: t.item, phone: 'title', cell: ({ id }) => <Name>{id}</Name> },
          { label: t.error, phone: 'title', cell: ({ error }) => error },
          { label: t.attempts, right: true, phone: 'labelled', cell: ({ attempts }) => attempts },
          { label: t.age, right: true, phone: 'labelled', cell: ({ ageMs }) => format.duration(ageMs) },
        ]}
      />
    </Panel>
  );
}

export default function DeferredPage(): ReactNode {
  const t = useDeferredText();
  return (
    <Page title={t.title} lead={t.lead}>
      <Loaded query={useBacklogs()}>
        {({ items }) => (
          <Stack gap="md">
            <Panel flush>
              {items.length === 0 ? (
                <Empty icon={IconInbox} title={t.empty}>
                  {t.emptyHint}
                </Empty>
              ) : (
                <BacklogTable backlogs={items} />
              )}
            </Panel>
            {items.some(({ unclaimed }) => unclaimed) && <Text c="dimmed">{t.unclaimedHint}</Text>}
            {items
              .filter(({ dead }) => dead > 0)
              .map((backlog) => (
                <DeadLetters key={nameOf(backlog)} backlog={backlog} />
              ))}
          </Stack>
        )}
      </Loaded>
    </Page>
  );
}
