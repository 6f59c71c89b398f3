import { Button, Text } from '@mantine/core';
import { environmentsApi } from '@spillway/contract';
import { useNavigate } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useCan } from '../../lib/session';
import { useEnv } from '../../lib/url';
import { ConfirmDialog } from '../../ui/confirm-dialog';
import { openDialog } from '../../ui/dialog';
import { useServiceText } from './messages';

function RemoveServiceDialog({ service }: { service: string }): ReactNode {
  const t = useServiceText();
  const env = useEnv();
  const navigate = useNavigate();
  return (
    <ConfirmDialog
      title={t.removeService(service)}
      verb={t.remove}
      tone="bad"
      endpoint={environmentsApi.removeService}
      input={(body) => ({ env, service, body })}
      onDone={() => void navigate({ to: '/envs/$env/services', params: { env } })}
    >
      <Text>{t.removeEffect}</Text>
      <Text size="sm" c="dimmed">
        {t.removeNeeds}
      </Text>
    </ConfirmDialog>
  );
}

export function RemoveServiceButton({ service }: { service: string }): ReactNode {
  const t = useServiceText();
  return (
    useCan().on('editor', service) && (
      <Button variant="default" onClick={() => openDialog(<RemoveServiceDialog service={service} />)}>
        {t.remove}
      </Button>
    )
  );
}
