import { Injectable } from '@nestjs/common';
import { STATE_KINDS } from '../../model/key-state.js';
import { RULE } from '../../model/rule-kinds.js';
import type { ServiceHead } from '../../model/service-head.js';
import { serviceId } from '../../platform/actor.js';
import { Documents } from '../changes/documents.js';
import { triggerAt, type Trigger } from './trigger-documents.js';

const stampOf = ({ epoch, revision }: ServiceHead): string => `${epoch}.${revision}`;

/** Every service's triggers, parsed. A service is read again only when its revision moves. */
@Injectable()
export class TriggerBook {
  private readonly known = new Map<string, { stamp: string; triggers: Trigger[] }>();

  constructor(private readonly documents: Documents) {}

  async of(env: string, heads: readonly ServiceHead[]): Promise<Trigger[]> {
    const stale = heads.filter((head) => this.known.get(serviceId(head))?.stamp !== stampOf(head));
    if (stale.length > 0) {
      const documents = await this.documents
        .in(env)
        .load(STATE_KINDS, { services: stale.map(({ service }) => service) });
      const read = new Map(stale.map(({ service }): [string, Trigger[]] => [service, []]));
      for (const rule of documents.all(RULE)) {
        const trigger = triggerAt(documents, rule);
        if (trigger) read.get(rule.service)?.push(trigger);
      }
      // Last, so that a read that throws is tried again.
      for (const head of stale)
        this.known.set(serviceId(head), { stamp: stampOf(head), triggers: read.get(head.service) ?? [] });
    }
    return heads.flatMap((head) => this.known.get(serviceId(head))?.triggers ?? []);
  }
}
