import type { ButtonProps } from '@mantine/core';
import type { RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { openDialog } from '../../ui/dialog';
import { RoleButton } from '../../ui/role-button';
import { manualHold, nameOf } from '../key-state/holds';
import { DegradeDialog } from './degrade-dialog';
import { useSwitchText } from './messages';
import { ForceDialog, UnpinDialog } from './override-dialogs';
import { RestoreDialog } from './restore-dialog';
import { UnsuspendDialog } from './suspend-dialogs';

/** What can be done to a key as it stands. Degrade is always last, so it never changes place. */
export function SwitchButtons({ view, size = 'xs' }: { view: RuleView; size?: ButtonProps['size'] }): ReactNode {
  const t = useSwitchText();
  const { pin, force, suspended } = view.state;
  const shared = { needs: 'operator', service: view.service, size } as const;
  return (
    <>
      {force && (
        <RoleButton {...shared} variant="default" onClick={() => openDialog(<ForceDialog view={view} force="auto" />)}>
          {t.force.auto}
        </RoleButton>
      )}
      {suspended && (
        <RoleButton {...shared} variant="default" onClick={() => openDialog(<UnsuspendDialog view={view} />)}>
          {t.unsuspend}
        </RoleButton>
      )}
      {pin && (
        <RoleButton {...shared} variant="default" onClick={() => openDialog(<UnpinDialog view={view} />)}>
          {t.unpin}
        </RoleButton>
      )}
      {manualHold(view.state) && (
        <RoleButton
          {...shared}
          color="ok"
          aria-label={t.restoreKey(nameOf(view))}
          onClick={() => openDialog(<RestoreDialog view={view} />)}
        >
          {t.restore}
        </RoleButton>
      )}
      <RoleButton
        {...shared}
        variant={size === 'xs' ? 'default' : 'filled'}
        color="bad"
        aria-label={t.degradeKey(nameOf(view))}
        onClick={() => openDialog(<DegradeDialog view={view} />)}
      >
        {t.degrade}
      </RoleButton>
    </>
  );
}
