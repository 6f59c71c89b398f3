import { Box, Drawer, Group, Text, UnstyledButton } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { levelsApi, type Environment } from '@spillway/contract';
import { IconChevronDown, IconMenu2, IconShieldLock, IconSnowflake, IconStairsUp, IconUser } from '@tabler/icons-react';
import { Link, useLocation, useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { PaletteButton } from '../features/palette/palette-button';
import { lazyPage } from '../lib/lazy-page';
import { useLostAt } from '../lib/live';
import { useApi } from '../lib/query';
import { useCaller } from '../lib/session';
import { useEnv, addressOf } from '../lib/url';
import { openDialog } from '../ui/dialog';
import { isProduction } from '../ui/environment-tag';
import { useCommonText } from '../ui/messages';
import { Tag } from '../ui/tags';
import { Menu } from './menu';
import { useShellText } from './messages';
import classes from './shell.module.css';

const AccountDialog = lazyPage(() => import('./account-dialog'));

function EnvironmentMenu({ environments }: { environments: Environment[] }): ReactNode {
  const t = useShellText();
  const env = useEnv();
  const navigate = useNavigate();
  // The same section of the other environment; its services and keys may differ.
  const section = useLocation({ select: ({ pathname }) => pathname.split('/')[3] ?? '' });
  const names = new Set([...environments.map(({ name }) => name), env]);
  return (
    <div className={`${classes.control} ${classes.environment}`}>
      <Text span inherit truncate aria-hidden>
        {env}
      </Text>
      {environments.some((each) => each.name === env && each.protected) && (
        <IconShieldLock size={15} role="img" aria-label={t.protected} />
      )}
      <IconChevronDown size={15} aria-hidden />
      <select
        aria-label={useCommonText().environment}
        value={env}
        onChange={(event) => void navigate({ to: addressOf(event.currentTarget.value, section) })}
      >
        {[...names].map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A raised level and a freeze are easy to forget, so they show on every page. */
function InForce(): ReactNode {
  const t = useShellText();
  const { data } = useApi(levelsApi.get, { env: useEnv() });
  return (
    <Group gap={6} wrap="nowrap" visibleFrom="sm">
      {data && data.level > 0 && (
        <Tag tone="bad" icon={IconStairsUp}>
          {t.level(data.level)}
        </Tag>
      )}
      {data?.freeze && (
        <Tag tone="info" icon={IconSnowflake}>
          {t.frozen}
        </Tag>
      )}
    </Group>
  );
}

function PhoneMenu(): ReactNode {
  const t = useShellText();
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <UnstyledButton className={classes.control} hiddenFrom="md" aria-label={t.menu} onClick={open}>
        <IconMenu2 size={18} aria-hidden />
      </UnstyledButton>
      <Drawer
        opened={opened}
        onClose={close}
        size={270}
        title="Spillway"
        closeButtonProps={{ 'aria-label': useCommonText().close }}
      >
        <Menu onGo={close} />
      </Drawer>
    </>
  );
}

export function TopBar({ environments }: { environments: Environment[] }): ReactNode {
  const t = useShellText();
  const env = useEnv();
  const live = useLostAt() === null;
  return (
    <div className={classes.bar} data-production={isProduction(env) || undefined}>
      <PhoneMenu />
      <Link to="/envs/$env" params={{ env }} className={classes.brand}>
        <img src="/logo.svg" width={26} height={26} alt="" />
        Spillway
      </Link>
      <EnvironmentMenu environments={environments} />
      <InForce />
      <Group gap={6} ml="auto" mr={4} wrap="nowrap" fz="xs" flex="none">
        <Box w={8} h={8} bdrs="xl" bg={live ? 'var(--ok-line)' : 'var(--warn-line)'} />
        {live ? t.live : t.lost}
      </Group>
      <PaletteButton className={classes.control} label={t.search} />
      <UnstyledButton className={classes.control} aria-label={t.account} onClick={() => openDialog(<AccountDialog />)}>
        <IconUser size={16} aria-hidden />
        <Text span inherit truncate maw={130} visibleFrom="md">
          {useCaller().name}
        </Text>
      </UnstyledButton>
    </div>
  );
}
