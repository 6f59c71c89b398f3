import { blameFor } from '../engine/blame.js';
import type { FallbackContext } from '../engine/types.js';
import type { Spillway } from '../spillway.js';
import { describeError } from '../sync/describe-error.js';
import { HOLD_MS, type Held, type Store } from './store.js';
import type { DeferredOptions } from './types.js';

/** `declined`: the dependency answered that the item is wrong. It is tried again, but says nothing of the other items. */
export type Ending =
  | { how: 'done' }
  | { how: 'refused'; retryAfterMs: number }
  | { how: 'failed' | 'declined' | 'hopeless'; error: string; retryAfterMs?: number };

function endingOf({ reason, error, retryAfterMs }: FallbackContext, isJudged: boolean): Ending {
  if (reason === 'timeout') return { how: 'failed', error: 'Timed out' };
  const blame = reason === 'error' ? blameFor(error, isJudged) : 'refusal';
  if (blame === 'refusal') return { how: 'refused', retryAfterMs };
  return { how: blame === 'caller' ? 'declined' : 'failed', error: describeError(error), retryAfterMs };
}

/** Renews the hold on an item. `signal` aborts before the hold could have run out, if it cannot be renewed. */
function hold(store: Store, held: Held): { signal: AbortSignal; release: () => void } {
  const lost = new AbortController();
  const giveUp = (): void => lost.abort(new Error('The hold on the item could not be renewed'));
  let deadline: NodeJS.Timeout | undefined;
  let isReleased = false;
  let latest = -Infinity;
  // Timed from the request, since the answer may come when most of the hold has passed.
  const heldSince = (askedAt: number): void => {
    clearTimeout(deadline);
    latest = Math.max(latest, askedAt);
    const leftMs = latest + HOLD_MS * 0.8 - performance.now();
    if (leftMs <= 0) giveUp();
    else if (!isReleased) deadline = setTimeout(giveUp, leftMs).unref();
  };
  heldSince(held.askedAt);
  const renewing = setInterval(() => {
    const askedAt = performance.now();
    store.keepHolding(held).then(
      (isKept) => (isKept ? heldSince(askedAt) : giveUp()),
      // The next renewal tries again, and the deadline does not move.
      () => undefined,
    );
  }, HOLD_MS / 5).unref();
  return {
    signal: lost.signal,
    release: () => {
      isReleased = true;
      clearTimeout(deadline);
      clearInterval(renewing);
    },
  };
}

/** Replays one item through the key's guards, and holds it until the app's function has really ended. */
export async function replayItem(
  spillway: Spillway,
  options: DeferredOptions<never>,
  store: Store,
  held: Held,
): Promise<Ending> {
  const { signal: lost, release } = hold(store, held);
  const calls: Promise<Ending>[] = [];
  const call = async (signal: AbortSignal): Promise<Ending> => {
    await options.replay(held.payload as never, { idempotencyKey: held.id, attempt: held.attempts, signal });
    return { how: 'done' };
  };
  const guarded = ({ signal }: { signal: AbortSignal }): Promise<Ending> => (calls[calls.length] = call(signal));

  const ending = await spillway
    .run(options.key, guarded, {
      attributes: held.attributes,
      priority: 'sheddable',
      signal: lost,
      isFailure: options.isFailure,
      isRetryable: () => false,
      // A list, so that the rule's fallback value is never mistaken for finished work.
      fallback: [(context) => endingOf(context, options.isFailure !== undefined)],
    })
    .catch((error: unknown): Ending => ({ how: lost.aborted ? 'failed' : 'hopeless', error: describeError(error) }));
  const [outcome] = await Promise.allSettled(calls);
  release();
  return outcome?.status === 'fulfilled' ? outcome.value : ending;
}
