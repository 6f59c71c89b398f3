import { Box, Button, Group } from '@mantine/core';
import { instancesApi, levelsApi, metricsApi, rulesApi, triggersApi, type ResponseOf } from '@spillway/contract';
import { IconCircleCheck, IconHelp } from '@tabler/icons-react';
import type { UseQueryResult } from '@tanstack/react-query';
import { useMemo, useState, type ReactNode } from 'react';
import { useLostAt } from '../../lib/live';
import { useApi } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { useSteadyRows } from '../../lib/use-steady-rows';
import { Panel } from '../../ui/page';
import { Empty, Loaded, Loading, Notice } from '../../ui/states';
import { FLEET_TOPICS, needsAttention } from '../fleet/attention';
import { concernsOf } from '../key-state/concerns';
import { nameOf } from '../key-state/holds';
import { KeyConcern } from './key-concern';
import { useNowText } from './messages';
import { FleetConcern, LevelConcern, SilentConcern } from './wide-concerns';

const ROWS_AT_A_TIME = 15;

/** Everything that is not normal, worst first. */
export function StatusPanel({
  metrics,
}: {
  metrics: UseQueryResult<ResponseOf<typeof metricsApi.summary>>;
}): ReactNode {
  const t = useNowText();
  const env = useEnv();
  const rules = useApi(rulesApi.listAll, { env, query: { only: 'abnormal' } });
  const levels = useApi(levelsApi.get, { env });
  const triggers = useApi(triggersApi.list, { env, query: { only: 'active' } }, { everyMs: 2000 });
  const fleet = useApi(instancesApi.listAll, { env }, { topics: FLEET_TOPICS, everyMs: 5000 });
  const [shown, setShown] = useState(ROWS_AT_A_TIME);

  const concerns = useMemo(
    () => concernsOf(rules.data?.items ?? [], metrics.data?.keys, triggers.data?.items),
    [rules.data, metrics.data, triggers.data],
  );
  const steady = useSteadyRows(concerns, nameOf);
  const rows = [...steady.rows, ...steady.arrived.map((row) => ({ row, gone: false }))];
  const raised = [levels.data?.environment ?? [], levels.data?.services ?? []].flat().filter(({ level }) => level > 0);
  const silent = metrics.data?.services.filter(({ status }) => status === 'silent') ?? [];
  const troubled = fleet.data?.instances.filter(needsAttention) ?? [];
  const count = concerns.length + raised.length + Math.sign(silent.length) + Math.sign(troubled.length);

  const sources = [rules, levels, metrics, triggers, fleet];
  const lost = useLostAt() !== null;
  const partial = sources.some(({ isError }) => isError);
  let calm = (
    <Empty icon={IconCircleCheck} tone="ok" title={t.calm}>
      {t.calmHint}
    </Empty>
  );
  if (sources.some(({ isPending }) => isPending)) calm = <Loading />;
  else if (lost || partial)
    calm = (
      <Empty icon={IconHelp} title={t.unknown}>
        {t.unknownHint}
      </Empty>
    );

  return (
    <Panel flush title={count > 0 ? t.notNormal(count) : t.status}>
      <Loaded query={rules}>
        {({ items }) =>
          count + rows.length === 0 ? (
            calm
          ) : (
            <>
              {partial && !lost && <Notice tone="warn">{t.noFigures}</Notice>}
              <Box component="ul" m={0} p={0} {...steady.listProps}>
                {raised.map((level: (typeof raised)[number] & { service?: string }) => (
                  <LevelConcern key={level.service ?? '/'} level={level} views={items} summaries={metrics.data?.keys} />
                ))}
                {rows.slice(0, shown).map(({ row, gone }) => (
                  <KeyConcern key={nameOf(row)} concern={row} gone={gone} />
                ))}
                {troubled.length > 0 && <FleetConcern instances={troubled} />}
                {silent.length > 0 && <SilentConcern services={silent} />}
              </Box>
              {rows.length > shown && (
                <Group justify="center" p="xs">
                  <Button variant="subtle" size="xs" onClick={() => setShown(shown + ROWS_AT_A_TIME)}>
                    {t.showMore(rows.length - shown)}
                  </Button>
                </Group>
              )}
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
