import { Box, Group, Stack, Table, Text } from '@mantine/core';
import { canariesApi, rulesApi, settingsApi, type CanaryGroup, type CanaryView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { useFormat } from '../../lib/use-format';
import { ConfirmDialog } from '../../ui/confirm-dialog';
import { openDialog } from '../../ui/dialog';
import { DiffView } from '../../ui/diff-view';
import { KeyLink } from '../../ui/links';
import { Panel, Row } from '../../ui/page';
import { RoleButton } from '../../ui/role-button';
import { SettingLink } from '../../ui/setting-link';
import { Tag } from '../../ui/tags';
import { Time } from '../../ui/time';
import classes from '../forms/forms.module.css';
import { Cause } from '../key-state/cause';
import { nameOf } from '../key-state/holds';
import { useSwitchText } from '../switches/messages';
import { StepBar } from '../switches/rollout';
import { useCanaryText } from './messages';

type Steer = 'advance' | 'pause' | 'resume' | 'promote' | 'rollback';

const TONES = { healthy: 'ok', 'too-few-calls': 'warn', worse: 'bad' } as const;

function Change({ canary: { of, service, key, value } }: { canary: CanaryView }): ReactNode {
  const target = { env: useEnv(), service, key };
  const rule = useApi(rulesApi.get, target, { enabled: of === 'rule' });
  const setting = useApi(settingsApi.get, target, { enabled: of === 'setting' });
  if ((of === 'rule' ? rule : setting).isPending) return null;
  return <DiffView before={of === 'rule' ? rule.data?.rule : setting.data?.value} after={value} />;
}

function SteerDialog({ canary, command }: { canary: CanaryView; command: Steer }): ReactNode {
  const t = useCanaryText();
  const env = useEnv();
  const { of, service, key } = canary;
  return (
    <ConfirmDialog
      title={t.steerTitle(t.steer[command], nameOf(canary))}
      verb={t.steer[command]}
      tone={command === 'rollback' ? 'bad' : 'info'}
      endpoint={of === 'rule' ? canariesApi.steerRule : canariesApi.steerSetting}
      input={(why) => ({ env, service, key, body: { ...why, command } })}
    >
      <Text>{t.effects[command]}</Text>
      <Change canary={canary} />
    </ConfirmDialog>
  );
}

function Groups({ canary }: { canary: CanaryView }): ReactNode {
  const t = useCanaryText();
  const format = useFormat();
  const share = (value: number | null): string => (value === null ? '–' : format.percent(value));
  const row = (label: string, { calls, errorRate, rejectRate }: CanaryGroup): string[] => [
    label,
    format.count(calls),
    share(errorRate),
    share(rejectRate),
  ];
  const data = {
    head: [t.group, t.calls, t.errors, t.refusals],
    body: [row(t.exposed, canary.exposed), row(t.control, canary.control)],
  };
  return <Table data={data} fz="xs" horizontalSpacing={0} verticalSpacing={3} flex="1 1 280px" maw={400} />;
}

function Canary({ canary }: { canary: CanaryView }): ReactNode {
  const t = useCanaryText();
  const switchText = useSwitchText();
  const format = useFormat();
  const { of, service, key, steps, step, paused, nextStepAt, instances, verdict } = canary;
  const next = nextStepAt ? (
    <>
      {switchText.nextStep} <Time at={nextStepAt} as="in" />
    </>
  ) : (
    switchText.waitsForYou
  );
  return (
    <Stack gap={8}>
      <Group gap="4px 8px">
        {of === 'rule' ? <KeyLink service={service} name={key} /> : <SettingLink service={service} name={key} full />}
        <Text span>
          {t.of[of]} {t.on(instances.length)}
        </Text>
        <Tag tone={TONES[verdict]}>{t.verdicts[verdict]}</Tag>
      </Group>
      <Cause what={t.startedBy} placed={canary} tended />
      <Group gap="8px 32px" align="flex-start">
        <Stack gap={3} flex="1 1 220px" maw={340}>
          <Text size="xs" c="dimmed">
            {switchText.stepOf(step + 1, steps.length)} · {paused ? <strong>{switchText.paused}</strong> : next}
          </Text>
          <StepBar steps={steps} step={step} tone="info" />
          <Text size="xs" c="dimmed">
            {t.tolerance(format.count(canary.tolerance))}
          </Text>
        </Stack>
        <Groups canary={canary} />
      </Group>
      <details className={classes.more}>
        <summary>{t.change}</summary>
        <Change canary={canary} />
        <Box mt={6} fz="xs" c="dimmed">
          {t.exposed}: {instances.join(', ')}
        </Box>
      </details>
      <Group gap={6}>
        {(['rollback', paused ? 'resume' : 'pause', 'advance', 'promote'] as const).map((command) => (
          <RoleButton
            key={command}
            needs={command === 'advance' || command === 'promote' ? 'editor' : 'operator'}
            service={service}
            size="xs"
            variant="default"
            onClick={() => openDialog(<SteerDialog canary={canary} command={command} />)}
          >
            {t.steer[command]}
          </RoleButton>
        ))}
      </Group>
    </Stack>
  );
}

/** The canaries under way, if any: all of them, or those of a service, a kind or a key. */
export function CanariesPanel({
  service,
  of,
  name,
}: {
  service?: string;
  of?: CanaryView['of'];
  name?: string;
}): ReactNode {
  const t = useCanaryText();
  const { data } = useApi(canariesApi.list, { env: useEnv(), query: { service } }, { everyMs: 2000 });
  const canaries = data?.items.filter((each) => (of ?? each.of) === each.of && (name ?? each.key) === each.key) ?? [];
  if (canaries.length === 0) return null;
  return (
    <Panel flush title={t.title}>
      {canaries.map((canary) => (
        <Row key={`${canary.of}/${nameOf(canary)}`}>
          <Canary canary={canary} />
        </Row>
      ))}
    </Panel>
  );
}
