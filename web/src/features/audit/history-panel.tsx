import { auditApi } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { TextLink } from '../../ui/links';
import { Panel } from '../../ui/page';
import { EntryList } from './entry-list';
import { useAuditText } from './messages';

const ROWS = 10;

/** The latest changes to a setting or a plan, each with its diff and its revert. */
export function HistoryPanel({ service, name, kinds }: { service?: string; name: string; kinds: RegExp }): ReactNode {
  const t = useAuditText();
  const env = useEnv();
  const { data } = useApi(auditApi.list, { env, query: { service, key: name, limit: 200 } });
  const entries = data?.items.filter((entry) => kinds.test(entry.kind) && entry.service === (service ?? null)) ?? [];
  if (entries.length === 0) return null;
  return (
    <Panel
      flush
      title={t.history}
      actions={
        <TextLink to="/envs/$env/audit" params={{ env }} search={{ service, key: name }} fz="xs">
          {t.title}
        </TextLink>
      }
    >
      <EntryList entries={entries.slice(0, ROWS)} bare />
    </Panel>
  );
}
