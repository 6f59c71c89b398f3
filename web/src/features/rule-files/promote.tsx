import { Checkbox, NativeSelect, Stack, Text } from '@mantine/core';
import { environmentsApi, ruleFilesApi } from '@spillway/contract';
import { IconStack2 } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useEnv, useUrlState } from '../../lib/url';
import { ConfirmDialog } from '../../ui/confirm-dialog';
import { openDialog } from '../../ui/dialog';
import { useCommonText } from '../../ui/messages';
import { Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { ApprovalNotice } from '../forms/approval-notice';
import { FieldGrid } from '../forms/field';
import { useFileText } from './messages';
import { hasEdits, Preview, type Approved } from './preview';

function PromoteFrom({ others, from }: { others: string[]; from: string }): ReactNode {
  const { allServices } = useCommonText();
  const t = useFileText();
  const common = useCommonText();
  const env = useEnv();
  const [url, setUrl] = useUrlState();
  const services = useApi(environmentsApi.listServices, { env: from }).data?.items.map(({ name }) => name) ?? [];
  const request = { from, service: url.service, settings: Boolean(url.settings), prune: Boolean(url.prune) };
  const all = useApi(ruleFilesApi.compare, { env, body: { ...request, edits: 'overwrite' } });
  const keeping = useApi(
    ruleFilesApi.compare,
    { env, body: { ...request, edits: 'keep' } },
    { enabled: hasEdits(all.data) },
  );
  const apply = ({ body, summary }: Approved): void =>
    openDialog(
      <ConfirmDialog
        title={t.promoteTitle(from)}
        verb={t.tasks.promote}
        endpoint={ruleFilesApi.promote}
        input={(why) => ({ env, body: { ...request, ...body, ...why } })}
      >
        <Text>{summary}</Text>
        <ApprovalNotice />
      </ConfirmDialog>,
    );
  return (
    <Stack gap="md">
      <Panel>
        <Stack gap="sm">
          <FieldGrid>
            <NativeSelect
              label={t.from}
              data={others}
              value={from}
              onChange={(event) => setUrl({ from: event.currentTarget.value, service: undefined })}
            />
            <NativeSelect
              label={common.service}
              data={[...new Set(['', ...services, url.service ?? ''])].map((value) => ({
                value,
                label: value || allServices,
              }))}
              value={url.service ?? ''}
              onChange={(event) => setUrl({ service: event.currentTarget.value })}
            />
          </FieldGrid>
          <Checkbox
            label={t.withSettings}
            description={t.withSettingsHint}
            checked={request.settings}
            onChange={(event) => setUrl({ settings: event.currentTarget.checked ? 'yes' : undefined })}
          />
          <Checkbox
            label={t.prune}
            checked={request.prune}
            onChange={(event) => setUrl({ prune: event.currentTarget.checked ? 'yes' : undefined })}
          />
        </Stack>
      </Panel>
      <Loaded query={all}>{(data) => <Preview all={data} keeping={keeping.data} onApply={apply} />}</Loaded>
    </Stack>
  );
}

/** Compares another environment with this one, and copies its definitions here. */
export function Promote(): ReactNode {
  const t = useFileText();
  const env = useEnv();
  const [url] = useUrlState();
  return (
    <Loaded query={useApi(environmentsApi.list, {})}>
      {({ items }) => {
        const others = items.map(({ name }) => name).filter((name) => name !== env);
        const from = others.find((name) => name === url.from) ?? others[0];
        return from === undefined ? (
          <Panel>
            <Empty icon={IconStack2} title={t.oneEnvironment} />
          </Panel>
        ) : (
          <PromoteFrom others={others} from={from} />
        );
      }}
    </Loaded>
  );
}
