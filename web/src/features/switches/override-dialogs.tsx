import { Text } from '@mantine/core';
import { switchesApi, type RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useEnv } from '../../lib/url';
import { ConfirmDialog } from '../../ui/confirm-dialog';
import { nameOf } from '../key-state/holds';
import { greatest, Impact, RemainingHolds } from './impact';
import { KeyNote, useLiveView } from './key-dialog';
import { useSwitchText } from './messages';

export function PinDialog({ view }: { view: RuleView }): ReactNode {
  const t = useSwitchText();
  const env = useEnv();
  return (
    <ConfirmDialog
      title={t.pinKey(nameOf(view))}
      verb={t.pin}
      expiry
      endpoint={switchesApi.pin}
      input={(body) => ({ env, service: view.service, key: view.key, body })}
      command={{ words: ['pin', nameOf(view)] }}
      note={({ revision }) => <KeyNote view={view} revision={revision} />}
    >
      <Text>{t.pinEffect}</Text>
      <Impact view={useLiveView(view)} to={{ percent: 0 }} />
    </ConfirmDialog>
  );
}

export function UnpinDialog(props: { view: RuleView }): ReactNode {
  const t = useSwitchText();
  const env = useEnv();
  const view = useLiveView(props.view);
  return (
    <ConfirmDialog
      title={t.unpinKey(nameOf(view))}
      verb={t.unpin}
      endpoint={switchesApi.unpin}
      input={(body) => ({ env, service: view.service, key: view.key, body })}
      command={{ words: ['unpin', nameOf(view)] }}
      note={({ revision }) => <KeyNote view={view} revision={revision} />}
    >
      <Impact view={view} to={{ percent: greatest(view.state.holds) }} />
      {!view.state.shadow && <RemainingHolds title={t.staysHeld} holds={view.state.holds} />}
    </ConfirmDialog>
  );
}

export function ForceDialog({ view, force }: { view: RuleView; force: 'open' | 'closed' | 'auto' }): ReactNode {
  const t = useSwitchText();
  const env = useEnv();
  return (
    <ConfirmDialog
      title={t.forceKey(t.force[force], nameOf(view))}
      verb={t.force[force]}
      tone={force === 'auto' ? 'info' : 'bad'}
      expiry={force !== 'auto'}
      endpoint={switchesApi.forceBreaker}
      input={(why) => ({ env, service: view.service, key: view.key, body: { ...why, force } })}
      command={{ words: ['breaker', force, nameOf(view)] }}
      note={({ revision }) => <KeyNote view={view} revision={revision} />}
    >
      <Text>{t.forceEffect[force]}</Text>
      <Impact view={view} />
    </ConfirmDialog>
  );
}
