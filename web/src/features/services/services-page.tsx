import { Group } from '@mantine/core';
import { environmentsApi, metricsApi, rulesApi, type ServiceSummary } from '@spillway/contract';
import { IconAlertTriangle, IconBox, IconCheck, IconPlugConnectedX } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { matcher } from '../../lib/search';
import { useEnv, useUrlState } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { DataTable, type Column } from '../../ui/data-table';
import { ServiceLink } from '../../ui/links';
import { useCommonText } from '../../ui/messages';
import { Page, Panel } from '../../ui/page';
import { Empty, Loaded, NoMatch } from '../../ui/states';
import { Tag } from '../../ui/tags';
import { SearchBox } from '../../ui/url-fields';
import { ConnectLink } from '../fleet/no-instances';
import { concernsOf } from '../key-state/concerns';
import { byName } from '../key-state/holds';
import { useServiceText } from './messages';

function useColumns(): Column<ServiceSummary>[] {
  const t = useServiceText();
  const common = useCommonText();
  const format = useFormat();
  const env = useEnv();
  const held = useApi(rulesApi.listAll, { env, query: { only: 'abnormal' } }).data?.items;
  const { keys, services } =
    useApi(metricsApi.summary, { env, query: { only: 'affected' } }, { everyMs: 2000, topics: [] }).data ?? {};
  const abnormal = new Map<string, number>();
  for (const { service } of byName([...(held ?? []), ...concernsOf([], keys)]).values())
    abnormal.set(service, (abnormal.get(service) ?? 0) + 1);
  const traffic = new Map(services?.map(({ service, qps }) => [service, qps]));

  function stateCell({ name, connected }: ServiceSummary): ReactNode {
    const count = abnormal.get(name);
    return (
      <Group gap={6}>
        {count && (
          <Tag tone="bad" icon={IconAlertTriangle}>
            {t.abnormal(count)}
          </Tag>
        )}
        {connected === 0 && (
          <Tag tone="warn" icon={IconPlugConnectedX}>
            {t.silent}
          </Tag>
        )}
        {!count && connected > 0 && held && keys && (
          <Tag tone="ok" icon={IconCheck}>
            {common.normal}
          </Tag>
        )}
      </Group>
    );
  }
  return [
    { label: common.service, phone: 'title', cell: ({ name }) => <ServiceLink service={name} /> },
    { label: common.state, width: '32%', cell: stateCell },
    { label: t.instances, cell: ({ applied, connected }) => connected > 0 && t.upToDate(applied, connected) },
    { label: t.rules, right: true, phone: 'labelled', cell: ({ rules }) => format.count(rules) },
    {
      label: t.traffic,
      right: true,
      width: 120,
      phone: 'hidden',
      cell: ({ name, connected }) => (connected > 0 && keys ? format.perSecond(traffic.get(name) ?? 0) : '–'),
    },
  ];
}

export default function ServicesPage(): ReactNode {
  const t = useServiceText();
  const [{ q }] = useUrlState();
  const query = useApi(environmentsApi.listServices, { env: useEnv() }, { everyMs: 3000 });
  const columns = useColumns();
  const matches = matcher(q);
  return (
    <Page title={t.title} lead={query.data ? t.count(query.data.items.length) : '…'} actions={<ConnectLink quiet />}>
      <Group>
        <SearchBox label={t.search} />
      </Group>
      <Panel flush>
        <Loaded query={query}>
          {({ items }) => {
            if (items.length === 0)
              return (
                <Empty icon={IconBox} title={t.empty} action={<ConnectLink />}>
                  {t.emptyHint}
                </Empty>
              );
            const rows = items.filter(({ name }) => matches(name));
            return rows.length === 0 ? (
              <NoMatch />
            ) : (
              <DataTable label={t.title} rows={rows} idOf={({ name }) => name} columns={columns} pageInUrl />
            );
          }}
        </Loaded>
      </Panel>
    </Page>
  );
}
