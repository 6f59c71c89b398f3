import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Peers } from '../../platform/cluster/peers.js';
import { Relay, type RemoteCall } from '../../platform/cluster/relay.js';
import type { Claim } from './claim.js';
import type { Member } from './member.js';

/** Longer than a request can be on its way. */
const REMEMBERED = { max: 100_000, ttl: 60_000 };

/** Keeps each run of an instance to one member in the cluster, as it moves between transports and nodes. */
@Injectable()
export class SdkSessions {
  private readonly open = new Map<string, { member: Member; connection: number; onMoved: () => void }>();
  private readonly newest = new LRUCache<string, number>(REMEMBERED);
  private readonly tellMoved: RemoteCall<Claim, void>;

  constructor(
    private readonly peers: Peers,
    relay: Relay,
  ) {
    this.tellMoved = relay.procedure('session-moved', (claim: Claim) => this.supersede(claim));
  }

  /** `onMoved` is called if a later connection takes this member's place. */
  add(member: Member, onMoved: () => void): void {
    const { claim } = member;
    if (claim === undefined) return;
    this.supersede(claim);
    this.open.set(claim.name, { member, connection: claim.connection, onMoved });
    const isFirstSocket = claim.connection === 0 && member.connection.socket !== undefined;
    if (!isFirstSocket) for (const node of this.peers.ids) void this.tellMoved(node, claim);
  }

  remove(member: Member): void {
    if (member.claim && this.open.get(member.claim.name)?.member === member) this.open.delete(member.claim.name);
  }

  /** Whether the instance has since left this connection, as for a request that comes late. */
  isOutdated({ name, connection }: Claim): boolean {
    return connection < (this.newest.get(name) ?? 0);
  }

  /** Ends this node's member of that run, unless it has a later connection. */
  supersede(claim: Claim): void {
    if (!this.isOutdated(claim)) this.newest.set(claim.name, claim.connection);
    const known = this.open.get(claim.name);
    if (known && known.connection <= claim.connection) known.onMoved();
  }
}
