import { ApiError, isRecord, type CallInput, type Endpoint, type ResponseOf } from '@spillway/contract';
import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useRef } from 'react';
import { refreshAll } from './live';
import { call } from './query';

/** In a protected environment, a change of definition is only proposed: it waits for a second person. */
export type ActionResult<Answer> = { applied: true; answer: Answer } | { applied: false; approvalId: string };

function outcomeOf<Answer>(answer: Answer): ActionResult<Answer> {
  const approval = isRecord(answer) ? answer.approval : undefined;
  return isRecord(approval) ? { applied: false, approvalId: String(approval.id) } : { applied: true, answer };
}

// crypto.randomUUID is missing from pages served over plain HTTP.
const randomKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** Writes through an endpoint. Sending the same input again after a lost answer makes one change, not two. */
export function useAction<E extends Endpoint>(
  endpoint: E,
): UseMutationResult<ActionResult<ResponseOf<E>>, Error, CallInput<E>> {
  const unanswered = useRef<{ sent: string; key: string }>(undefined);
  return useMutation({
    async mutationFn(input: CallInput<E>) {
      const sent = JSON.stringify(input);
      if (unanswered.current?.sent !== sent) unanswered.current = { sent, key: randomKey() };
      return outcomeOf(await call(endpoint, { ...input, idempotencyKey: unanswered.current.key }));
    },
    onSettled(_outcome, error) {
      if (!error || (error instanceof ApiError && error.problem.status < 500)) unanswered.current = undefined;
      refreshAll();
    },
  });
}
