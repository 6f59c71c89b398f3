import { Box, Stack, Text } from '@mantine/core';
import { metricsApi } from '@spillway/contract';
import type { ReactNode } from 'react';
import { defineMessages, plural } from '../../lib/i18n';
import { useApi } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { DataTable } from '../../ui/data-table';
import { useCommonText } from '../../ui/messages';
import { Panel } from '../../ui/page';
import { Name, StateBadge } from '../../ui/tags';
import { byName, nameOf } from '../key-state/holds';
import { StateChange } from '../key-state/state-change';
import { useSwitchText } from './messages';

const useText = defineMessages(
  {
    summary: (keys: number, instances: number, rate: string) =>
      `Changes ${plural(keys, 'switch', 'switches')} on ${plural(instances, 'instance')}, handling ${rate}.`,
    nothing: 'No switch changes.',
    stays: 'stays',
    staysInShadow: 'stays: in shadow mode',
  },
  {
    summary: (keys, instances, rate) => `将改变 ${keys} 个开关，涉及 ${instances} 个实例，流量 ${rate}。`,
    nothing: '没有开关会改变。',
    stays: '保持不变',
    staysInShadow: '保持不变：影子模式',
  },
);

interface Move {
  service: string;
  key: string;
  effect?: string;
  fromPercent: number;
  toPercent: number;
  /** The shares are those in effect, so both are 0 in shadow mode. */
  shadow?: boolean;
}

const changes = (move: Move): boolean => move.fromPercent !== move.toPercent;

/** What an action on many keys will do to each, and to how much traffic. */
export function Preview({ moves }: { moves: Move[] }): ReactNode {
  const t = useText();
  const common = useCommonText();
  const switchText = useSwitchText();
  const format = useFormat();
  const { data } = useApi(metricsApi.summary, { env: useEnv(), query: {} }, { everyMs: 2000, topics: [] });
  const summaries = byName(data?.keys);
  const qpsOf = (move: Move): number => summaries.get(nameOf(move))?.figures.qps ?? 0;
  const changing = moves.filter(changes);
  const services = new Set(changing.map(({ service }) => service));
  const instances = data?.services.reduce((sum, each) => sum + (services.has(each.service) ? each.instances : 0), 0);
  const qps = changing.reduce((sum, move) => sum + qpsOf(move), 0);
  const summary = instances === undefined ? '…' : t.summary(changing.length, instances, format.perSecond(qps));

  const keyCell = (move: Move): ReactNode => (
    <>
      <Name>{nameOf(move)}</Name>
      {move.toPercent > 0 && (
        <Text size="xs" c="dimmed">
          {move.effect}
        </Text>
      )}
    </>
  );
  const changeCell = (move: Move): ReactNode =>
    changes(move) ? (
      <StateChange from={{ percent: move.fromPercent }} to={{ percent: move.toPercent }} />
    ) : (
      <Box fz="xs" c="dimmed">
        <StateBadge state={{ percent: move.toPercent }} /> {move.shadow ? t.staysInShadow : t.stays}
      </Box>
    );
  return (
    <Stack gap="xs">
      <Text fw={600}>{changing.length > 0 ? summary : t.nothing}</Text>
      {moves.length > 0 && (
        <Panel flush>
          <DataTable
            label={switchText.keys}
            rows={[...changing, ...moves.filter((move) => !changes(move))]}
            idOf={nameOf}
            pageSize={6}
            columns={[
              { label: common.key, cell: keyCell, phone: 'title' },
              { label: switchText.change, cell: changeCell, width: 280 },
              { label: switchText.traffic, cell: (move) => format.perSecond(qpsOf(move)), right: true, phone: 'end' },
            ]}
          />
        </Panel>
      )}
    </Stack>
  );
}
