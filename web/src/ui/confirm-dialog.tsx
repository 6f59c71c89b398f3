import { Button, Group, Stack } from '@mantine/core';
import type { CallInput, Endpoint, ResponseOf } from '@spillway/contract';
import { useRef, useState, type ReactNode, type SyntheticEvent } from 'react';
import { cliLine, curlLine, type Command } from '../lib/commands';
import { useEnv } from '../lib/url';
import { useAction, type ActionResult } from '../lib/use-action';
import { Choice } from './choice';
import { CopyButton } from './copy';
import { closeDialog, Dialog } from './dialog';
import { EnvironmentTag } from './environment-tag';
import { useCommonText } from './messages';
import { ReasonField, rememberReason } from './reason-field';
import { showReceipt } from './receipt';
import { ActionError } from './states';
import type { Tone } from './tones';

export interface Why {
  reason: string;
  expiresIn?: string;
}

interface ConfirmDialogProps<E extends Endpoint> {
  /** Names the action and its object. It also heads the receipt. */
  title: string;
  verb: string;
  tone?: Tone;
  /** Offer to end the change by itself, or insist on it. */
  expiry?: boolean | 'required';
  /** The reason to start from, where the action needs no explanation. */
  reason?: string;
  wide?: boolean;
  disabled?: boolean;
  endpoint: E;
  input: (why: Why) => CallInput<E>;
  /** The same action for the CLI; the reason, expiry and environment are added. With none, it is copied as curl. */
  command?: Command;
  /** The service whose instances to count, when the input names none. */
  service?: string;
  /** The environment to name in the title, if not the page's; null for what belongs to the whole install. */
  env?: string | null;
  /** More for the receipt. */
  note?: (answer: ResponseOf<E>) => ReactNode;
  onDone?: (outcome: ActionResult<ResponseOf<E>>) => void;
  onError?: (error: Error) => void;
  /** What the action will do. */
  children?: ReactNode;
}

/** Asks for a reason, makes the change, and leaves a receipt that counts the instances. Show it with `openDialog`. */
export function ConfirmDialog<E extends Endpoint>(props: ConfirmDialogProps<E>): ReactNode {
  const { title, endpoint, command } = props;
  const t = useCommonText();
  const env = useEnv();
  const action = useAction(endpoint);
  const [reason, setReason] = useState(props.reason ?? '');
  const [expiresIn, setExpiresIn] = useState(props.expiry === 'required' ? '1h' : '');
  const expiries = Object.entries(t.expiries).filter(([length]) => length !== '' || props.expiry !== 'required');
  const [tried, setTried] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  const why = { reason: reason.trim(), ...(props.expiry && expiresIn && { expiresIn }) };
  const input = props.input(why);

  function finish(outcome: ActionResult<ResponseOf<E>>): void {
    rememberReason(why.reason);
    // It may have been dismissed while waiting, and another dialog opened.
    if (form.current) closeDialog();
    const service = props.service ?? (input as { service?: string }).service;
    showReceipt({ title, env, service, outcome, note: outcome.applied && props.note?.(outcome.answer) });
    props.onDone?.(outcome);
  }

  function submit(event: SyntheticEvent): void {
    event.preventDefault();
    setTried(true);
    if (why.reason && !props.disabled && !action.isPending)
      action.mutateAsync(input).then(finish, (error: unknown) => props.onError?.(error as Error));
  }

  const commandLine = command
    ? cliLine({ ...command, flags: { ...command.flags, 'expires-in': why.expiresIn, reason: why.reason, env } })
    : curlLine(location.origin, endpoint, input);

  return (
    <Dialog
      wide={props.wide}
      title={
        <>
          {title} {props.env !== null && <EnvironmentTag name={props.env ?? env} />}
        </>
      }
    >
      <form ref={form} onSubmit={submit}>
        <Stack gap="md">
          {props.children}
          <ReasonField value={reason} onChange={setReason} missing={tried && !why.reason} />
          {props.expiry && <Choice label={t.expiry} value={expiresIn} options={expiries} onChange={setExpiresIn} />}
          <ActionError error={action.error} />
          <Group gap="xs" justify="space-between">
            <CopyButton text={commandLine} label={t.copyCommand} />
            <Group gap="xs" ml="auto">
              <Button variant="default" onClick={closeDialog}>
                {t.cancel}
              </Button>
              <Button type="submit" color={props.tone} disabled={props.disabled} loading={action.isPending}>
                {props.verb}
              </Button>
            </Group>
          </Group>
        </Stack>
      </form>
    </Dialog>
  );
}
