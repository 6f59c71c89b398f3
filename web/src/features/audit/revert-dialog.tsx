import { Checkbox, Text } from '@mantine/core';
import { auditApi, type AuditEntry } from '@spillway/contract';
import { useState, type ReactNode } from 'react';
import { hasStatus } from '../../lib/query';
import { useEnv } from '../../lib/url';
import { ConfirmDialog } from '../../ui/confirm-dialog';
import { DiffView } from '../../ui/diff-view';
import { Cause } from '../key-state/cause';
import { StateChange } from '../key-state/state-change';
import { useEntryTitle } from './entry-title';
import { isHold, percentIn, targetOf } from './entry-values';
import { useAuditText } from './messages';

export function RevertDialog({ entry }: { entry: AuditEntry }): ReactNode {
  const t = useAuditText();
  const env = useEnv();
  const title = useEntryTitle()(entry);
  const [changedSince, setChangedSince] = useState(false);
  const [overwrite, setOverwrite] = useState(false);
  const { id, actor, reason, at } = entry;
  return (
    <ConfirmDialog
      wide
      title={t.revertTitle(targetOf(entry) || title)}
      verb={t.revert}
      reason={t.revertReason(id)}
      endpoint={auditApi.revert}
      input={(why) => ({ env, id, body: { ...why, overwrite: overwrite || undefined } })}
      command={{ words: ['revert', id], flags: { overwrite } }}
      onError={(error) => setChangedSince(changedSince || hasStatus(error, 409))}
    >
      <Cause what={title} placed={{ actor, reason, since: at }} tended />
      <div>
        <Text c="dimmed" mb={6}>
          {t.revertEffect}
        </Text>
        {isHold(entry) ? (
          <StateChange from={{ percent: percentIn(entry.after) }} to={{ percent: percentIn(entry.before) }} />
        ) : (
          <DiffView before={entry.after} after={entry.before} />
        )}
      </div>
      {entry.emergencyRevert && <Text>{t.revertsAtOnce}</Text>}
      {changedSince && (
        <Checkbox
          label={t.overwrite}
          checked={overwrite}
          onChange={(event) => setOverwrite(event.currentTarget.checked)}
        />
      )}
    </ConfirmDialog>
  );
}
