import { Controller } from '@nestjs/common';
import { adviceApi as api } from '@spillway/contract';
import { RULE } from '../../model/rule-kinds.js';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { Documents } from '../changes/documents.js';
import { Instances } from '../delivery/instances.js';
import { FleetMetrics } from '../metrics/fleet-metrics.js';
import { History } from '../metrics/history.js';
import { MINUTE } from '../metrics/ticks.js';
import { noSuchRule } from '../rules/no-such-rule.js';
import { UnruledKeys } from '../rules/unruled-keys.js';
import { advise } from './advise.js';

const HOUR = 3600;
const DAY = 24 * HOUR;

@Controller()
export class AdviceController {
  constructor(
    private readonly documents: Documents,
    private readonly fleet: FleetMetrics,
    private readonly history: History,
    private readonly instances: Instances,
    private readonly unruled: UnruledKeys,
  ) {}

  @Serve(api.get)
  async get(@Checked() call: Call<typeof api.get>): Answer<typeof api.get> {
    const documents = this.documents.in(call.env);
    const rule = await documents.get(RULE, call);
    if (!rule) throw await noSuchRule(documents, call);
    const to = this.fleet.end;
    const traffic = {
      seconds: await this.history.ticks(call, { from: to - HOUR, to }, 1),
      minutes: await this.history.ticks(call, { from: to - DAY, to }, MINUTE),
      instances: (await this.instances.ofService(call)).instances.filter(({ connected }) => connected).length,
      everUsed: await this.history.hasKey(call),
      unruledKeys: [...(await this.unruled.of(call)).keys()].filter((key) => key !== call.key),
    };
    return { items: advise(call.key, rule.value, traffic) };
  }
}
