import { compareSnapshots, isSameSnapshot, type SnapshotName, type SyncRequest } from '@spillway/contract';

/**
 * When a request is answered with the snapshot named `offered`. Pure.
 * Two nodes of different versions may give one revision two hashes, and must not send it back and forth at full speed.
 */
export function rulesDue(
  offered: SnapshotName,
  { standing: { applied, refused }, whole, leaving }: Pick<SyncRequest, 'standing' | 'whole' | 'leaving'>,
  diverged: boolean,
): 'now' | 'after the wait' | 'never' {
  if (leaving || diverged) return 'never';
  if (whole) return 'now';
  if (isSameSnapshot(applied, offered) || isSameSnapshot(refused, offered)) return 'never';
  const order = applied === null ? 1 : compareSnapshots(offered, applied);
  // An older one means that this node does not yet know of a change that another node has sent.
  return order > 0 ? 'now' : order === 0 ? 'after the wait' : 'never';
}
