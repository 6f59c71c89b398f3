import { Injectable } from '@nestjs/common';
import type { CanaryGroup } from '@spillway/contract';
import type { StoredCanary } from '../../model/canary-kinds.js';
import type { Place } from '../../model/document.js';
import type { ServiceRef } from '../../platform/actor.js';
import { Instances } from '../delivery/instances.js';
import { FleetMetrics } from '../metrics/fleet-metrics.js';
import { WHOLE_SERVICE } from '../metrics/frame.js';
import { groupOf, judge, type Judgement } from './judge.js';
import type { Subject } from './subjects.js';

/** The short window sees harm quickly under heavy traffic, and the long one fills the sample under light traffic. */
const WINDOW_SECONDS = { short: 10, long: 60 };

type Where = ServiceRef & Place;

/** A rule is judged by its key's calls, and a setting by all of its service's. */
const scopeOf = ({ of }: Subject, { env, service, key }: Where): Where => ({
  env,
  service,
  key: of === 'rule' ? key : WHOLE_SERVICE,
});

/** Reads what a canary is judged by. */
@Injectable()
export class CanaryWatch {
  constructor(
    private readonly instances: Instances,
    private readonly metrics: FleetMetrics,
  ) {}

  async baseline(subject: Subject, where: Where): Promise<CanaryGroup> {
    const span = (await this.metrics.view()).span(where, WINDOW_SECONDS.long);
    return groupOf([span.figures(scopeOf(subject, where).key)]);
  }

  async judge(subject: Subject, where: Where, canary: StoredCanary): Promise<Judgement> {
    const over = async (seconds: number): Promise<Judgement> =>
      judge(canary, await this.metrics.byInstance(scopeOf(subject, where), seconds));
    const recent = await over(WINDOW_SECONDS.short);
    return recent.verdict === 'too-few-calls' ? over(WINDOW_SECONDS.long) : recent;
  }

  /** `connected` leaves out instances that were already refusing snapshots, which could only fail a good change. */
  async fleet(
    service: ServiceRef,
    exposed: readonly string[] = [],
  ): Promise<{ connected: string[]; refusal: string | undefined }> {
    const connected = (await this.instances.ofService(service)).instances.filter((instance) => instance.connected);
    const refusing = connected.filter(({ status }) => status === 'refused');
    return {
      connected: connected.filter((instance) => !refusing.includes(instance)).map(({ id }) => id),
      refusal: refusing.find(({ id }) => exposed.includes(id))?.refusal?.reason,
    };
  }
}
