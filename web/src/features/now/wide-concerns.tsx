import { Group, Text } from '@mantine/core';
import type { Instance, KeySummary, Level, RuleView, ServiceHealth } from '@spillway/contract';
import { IconPlugConnectedX, IconRefreshAlert, IconStairsUp } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useEnv } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { openDialog } from '../../ui/dialog';
import { ButtonLink, KeyLink, ServiceLink } from '../../ui/links';
import { useCommonText } from '../../ui/messages';
import { RoleButton } from '../../ui/role-button';
import { Name, Tag } from '../../ui/tags';
import { Time } from '../../ui/time';
import { InstanceStatus } from '../fleet/instance-table';
import { Cause } from '../key-state/cause';
import { byName, nameOf } from '../key-state/holds';
import { LevelDialog } from '../levels/level-dialog';
import { useLevelText } from '../levels/messages';
import { ConcernCard } from './concern-card';
import { useNowText } from './messages';

const NAMED = 6;

function Some<Item>({ items, show }: { items: Item[]; show: (item: Item) => ReactNode }): ReactNode {
  const t = useCommonText();
  return (
    <Group gap="2px 14px">
      {items.slice(0, NAMED).map((item, at) => (
        <span key={at}>{show(item)}</span>
      ))}
      {items.length > NAMED && (
        <Text span c="dimmed">
          {t.andMore(items.length - NAMED)}
        </Text>
      )}
    </Group>
  );
}

interface LevelConcernProps {
  level: Level & { service?: string };
  views: RuleView[];
  summaries?: KeySummary[];
}

export function LevelConcern({ level, views, summaries }: LevelConcernProps): ReactNode {
  const t = useNowText();
  const levelText = useLevelText();
  const format = useFormat();
  const { service } = level;
  const ref = service === undefined ? 'environment' : 'service';
  const held = views.filter(
    (view) =>
      (service ?? view.service) === view.service &&
      !view.state.pin &&
      !view.state.shadow &&
      view.state.holds.some((hold) => hold.source === 'level' && hold.ref === ref),
  );
  const summaryOf = byName(summaries);
  const qps = held.reduce((sum, view) => sum + (summaryOf.get(nameOf(view))?.figures.qps ?? 0), 0);
  return (
    <ConcernCard
      tone="bad"
      head={
        <>
          {service === undefined ? (
            <Text span inherit fw={600}>
              {t.wholeEnvironment}
            </Text>
          ) : (
            <ServiceLink service={service} />
          )}
          <Tag tone="bad" icon={IconStairsUp}>
            {levelText.level(level.level)} · {levelText.names[level.level]}
          </Tag>
        </>
      }
      actions={
        <RoleButton
          needs="operator"
          service={service}
          size="xs"
          color="ok"
          onClick={() => openDialog(<LevelDialog level={0} service={service} />)}
        >
          {levelText.lower}
        </RoleButton>
      }
    >
      <Cause what={t.set} placed={level} />
      <Text size="xs" c="dimmed">
        {t.levelHolds(held.length, format.perSecond(qps))}
      </Text>
      <Some items={held} show={(view) => <KeyLink service={view.service} name={view.key} />} />
    </ConcernCard>
  );
}

export function SilentConcern({ services }: { services: ServiceHealth[] }): ReactNode {
  const t = useNowText();
  return (
    <ConcernCard
      tone="warn"
      head={
        <>
          <Text span inherit fw={600}>
            {t.silentServices(services.length)}
          </Text>
          <Tag tone="warn" icon={IconPlugConnectedX}>
            {t.silent}
          </Tag>
        </>
      }
    >
      <Some
        items={services}
        show={({ service, lastReportAt }) => (
          <>
            <ServiceLink service={service} />{' '}
            {lastReportAt && (
              <Text span size="xs" c="dimmed">
                <Time at={lastReportAt} as="ago" />
              </Text>
            )}
          </>
        )}
      />
      <Text size="xs" c="dimmed">
        {t.silentHint}
      </Text>
    </ConcernCard>
  );
}

export function FleetConcern({ instances }: { instances: Instance[] }): ReactNode {
  const t = useNowText();
  return (
    <ConcernCard
      tone="warn"
      head={
        <>
          <Text span inherit fw={600}>
            {t.behindInstances(instances.length)}
          </Text>
          <Tag tone="warn" icon={IconRefreshAlert}>
            {t.behind}
          </Tag>
        </>
      }
      actions={
        <ButtonLink
          to="/envs/$env/fleet"
          params={{ env: useEnv() }}
          search={{ show: 'trouble' }}
          size="xs"
          variant="default"
        >
          {t.seeFleet}
        </ButtonLink>
      }
    >
      <Some
        items={instances}
        show={(instance) => (
          <>
            <Name>{instance.id}</Name> <InstanceStatus instance={instance} />
          </>
        )}
      />
    </ConcernCard>
  );
}
