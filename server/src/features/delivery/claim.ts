import type { SdkSession } from '@spillway/contract';
import { serviceId, type ServiceRef } from '../../platform/actor.js';

/** One connection of one run of an instance. */
export interface Claim {
  name: string;
  connection: number;
}

export function claimOf(service: ServiceRef, instance: string, { id, connection }: SdkSession): Claim {
  return { name: JSON.stringify([serviceId(service), instance, id]), connection };
}
