import { alertsApi, type Alert, type AlertType } from '@spillway/contract';
import { IconBell } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useCan } from '../../lib/session';
import { useEnv, useUrlState } from '../../lib/url';
import { DataTable } from '../../ui/data-table';
import { KeyLink, ServiceLink } from '../../ui/links';
import { Page, Panel } from '../../ui/page';
import { ServiceFilter } from '../../ui/service-filter';
import { Empty, Loaded } from '../../ui/states';
import { Tag } from '../../ui/tags';
import { Time } from '../../ui/time';
import type { Tone } from '../../ui/tones';
import { useTimelineText } from '../timeline/messages';
import { DeliveryLog, Destinations } from './destinations';
import { useAlertText } from './messages';

const TONES: Partial<Record<AlertType, Tone>> = { 'automatic-change': 'auto', 'needs-person': 'bad', rollback: 'bad' };

function Happened({ alert: { service, key, message } }: { alert: Alert }): ReactNode {
  return (
    <>
      {service !== null && (
        <div>{key === null ? <ServiceLink service={service} /> : <KeyLink service={service} name={key} />}</div>
      )}
      {message}
    </>
  );
}

export default function AlertsPage(): ReactNode {
  const t = useAlertText();
  const { alerts } = useTimelineText();
  const [{ service }] = useUrlState();
  const query = useApi(alertsApi.list, { env: useEnv(), query: { service, limit: 500 } }, { everyMs: 10_000 });
  return (
    <Page title={t.title} lead={t.lead}>
      <Panel flush title={t.recent} actions={<ServiceFilter />}>
        <Loaded query={query}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty icon={IconBell} title={t.noAlerts}>
                {t.noAlertsHint}
              </Empty>
            ) : (
              <DataTable
                label={t.recent}
                rows={items}
                idOf={({ id }) => id}
                pageSize={10}
                pageInUrl
                columns={[
                  { label: t.time, width: 170, cell: ({ at }) => <Time at={at} /> },
                  {
                    label: t.type,
                    width: 170,
                    cell: ({ type }) => <Tag tone={TONES[type] ?? 'warn'}>{alerts[type]}</Tag>,
                  },
                  { label: t.message, phone: 'title', cell: (alert) => <Happened alert={alert} /> },
                ]}
              />
            )
          }
        </Loaded>
      </Panel>
      {useCan().everywhere('admin') && (
        <>
          <Destinations />
          <DeliveryLog />
        </>
      )}
    </Page>
  );
}
