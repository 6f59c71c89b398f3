import type { Instance } from '@spillway/contract';

export const FLEET_TOPICS = ['instances'];

/** After any change, every instance is behind for a moment, which is no cause for attention. */
const USUAL_LAG_MS = 2000;

export function needsAttention({ connected, status, lagMs, warnings, refusedKeys }: Instance): boolean {
  return (
    connected &&
    (warnings.length + refusedKeys.length > 0 || (status === 'behind' ? lagMs > USUAL_LAG_MS : status !== 'applied'))
  );
}
