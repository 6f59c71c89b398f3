import { Controller, type OnModuleInit } from '@nestjs/common';
import { BACKLOG_EVENT, backlogSchema, deferredApi as api, type Backlog } from '@spillway/contract';
import { LRUCache } from 'lru-cache';
import { canSee, serviceId, type ServiceRef } from '../../platform/actor.js';
import { serverTime } from '../../platform/clock/server-time.js';
import { Peers, type SharedView } from '../../platform/cluster/peers.js';
import { Checked, Serve, type Answer, type Call } from '../../platform/http/serve.js';
import { toInstant } from '../../platform/time.js';
import { Channels } from '../delivery/channels.js';
import { SdkGateway } from '../delivery/sdk-gateway.js';
import { entryOf } from '../metrics/entry-of.js';

const KEPT = { max: 200, ttl: 86_400_000 };
const STALE_AFTER_MS = 15_000;

type Heard = Backlog & { at: number };

/**
 * The work itself lives in each app's own database. All its workers read the same table, so only the latest report
 * matters.
 */
@Controller()
export class DeferredController implements OnModuleInit {
  private readonly heard = new Map<string, LRUCache<string, Heard>>();
  private readonly shared: SharedView<Heard[]>;

  constructor(
    private readonly channels: Channels,
    private readonly gateway: SdkGateway,
    peers: Peers,
  ) {
    this.shared = peers.view('backlogs', (service) => this.own(service));
  }

  onModuleInit(): void {
    this.gateway.on(BACKLOG_EVENT, (member, payload) => {
      const backlog = backlogSchema.safeParse(payload).data;
      if (backlog === undefined) return;
      entryOf(this.heard, serviceId(member), () => new LRUCache<string, Heard>(KEPT)).set(backlog.key, {
        ...backlog,
        at: serverTime(),
      });
      this.shared.touch(member);
    });
  }

  @Serve(api.list)
  async list(@Checked() { actor, env }: Call<typeof api.list>): Answer<typeof api.list> {
    const here = this.channels
      .all()
      .flatMap(({ snapshot }) =>
        snapshot.env === env ? { service: snapshot.service, value: this.own(snapshot) } : [],
      );
    const reports = [...here, ...(await this.shared.fromPeers(env))]
      .filter(({ service }) => canSee(actor, { env, service }))
      .flatMap(({ service, value }) => value.map((heard) => ({ service, ...heard })));
    const latest = new Map(
      reports.sort((a, b) => a.at - b.at).map((report) => [`${report.service}/${report.key}`, report]),
    );
    const inOrder = [...latest].sort(([a], [b]) => a.localeCompare(b)).map(([, report]) => report);
    return {
      items: inOrder.map(({ at, ...report }) => ({
        ...report,
        reportedAt: toInstant(at),
        stale: serverTime() - at > STALE_AFTER_MS,
      })),
    };
  }

  private own(service: ServiceRef): Heard[] {
    return [...(this.heard.get(serviceId(service))?.values() ?? [])];
  }
}
