// What still depends on a service, each with the way to clear it.
import { PLAN, PLAN_RUN } from '../../model/plan-kinds.js';
import { visibleServices, type Actor } from '../../platform/actor.js';
import { hasPassed } from '../../platform/time.js';
import { TokenRow } from '../access/rows.js';
import type { DocumentReader } from '../changes/documents.js';

export async function obstaclesTo(
  documents: DocumentReader,
  service: string,
  actor: Actor,
  now: number,
): Promise<string[]> {
  const { manager, env } = documents;
  const obstacles: string[] = [];

  const tokens = await manager.findBy(TokenRow, { env, service });
  const live = tokens.filter(({ secrets }) => secrets.some(({ expiresAt }) => !hasPassed(expiresAt, now)));
  if (live.length > 0) obstacles.push(`Revoke its live SDK tokens (${live.length})`);

  const stored = await documents.load([PLAN, PLAN_RUN]);
  const plans = [
    ...stored.all(PLAN).filter(({ value }) => PLAN.concerns?.(value).includes(service)),
    ...stored.all(PLAN_RUN).filter(({ value }) => PLAN_RUN.concerns?.(value).includes(service)),
  ];
  // A plan can span services that the actor may not view.
  const names = visibleServices(actor, env) ? '' : ` (${[...new Set(plans.map(({ key }) => key))].join(', ')})`;
  if (plans.length > 0) obstacles.push(`Take it out of the plans that name it, and end their runs${names}`);

  const waiting = await manager.query<unknown[]>(
    `SELECT id FROM approvals WHERE env = $1 AND status = 'pending' AND $2 = ANY (services)`,
    [env, service],
  );
  if (waiting.length > 0) obstacles.push(`Decide or withdraw its changes that wait for approval (${waiting.length})`);
  return obstacles;
}
