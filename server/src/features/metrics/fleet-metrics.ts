import { Injectable } from '@nestjs/common';
import type { Figures } from '@spillway/contract';
import type { ServiceRef } from '../../platform/actor.js';
import { serverTime } from '../../platform/clock/server-time.js';
import { ThisNode } from '../../platform/cluster/node.js';
import { Feed } from './feed.js';
import { frameAt, WHOLE_SERVICE } from './frame.js';
import { Intake } from './intake.js';
import { FleetView, LIVE_SECONDS } from './live-window.js';

/** How long other nodes have to store a frame after it ends. */
const SETTLE_MS = 150;
/** A node whose writes are further behind than this is missed by the live view. */
const MOST_LAG_SECONDS = 10;

/** The whole fleet's recent metrics, on any node. Other nodes' frames are fetched only while someone is looking. */
@Injectable()
export class FleetMetrics {
  private readonly latestOfNode = new Map<string, number>();
  private caughtUpTo = 0;
  private current: { end: number; view: Promise<FleetView> } | undefined;

  constructor(
    private readonly feed: Feed,
    private readonly intake: Intake,
    private readonly node: ThisNode,
  ) {}

  /** The end of the last frame that is complete. */
  get edge(): number {
    return frameAt(serverTime() - (this.node.isAlone ? 0 : SETTLE_MS));
  }

  /** The end of the last whole second that is complete. */
  get end(): number {
    return Math.floor(this.edge);
  }

  view(): Promise<FleetView> {
    const { edge: end, current } = this;
    if (current?.end === end) return current.view;
    // In turn, so that no frame is fetched twice.
    const view = Promise.allSettled([current?.view]).then(() => this.catchUp(end));
    this.current = { end, view };
    return view;
  }

  /**
   * Each instance's figures over the last `seconds` (60 at most): for a key while its rule has a canary, or with no key,
   * for all keys together while one of the service's settings has one.
   */
  async byInstance(where: ServiceRef & { key?: string }, seconds: number): Promise<Map<string, Figures>> {
    return (await this.view()).span(where, seconds).figuresByInstance(where.key ?? WHOLE_SERVICE);
  }

  private async catchUp(end: number): Promise<FleetView> {
    this.intake.closeEndedFrame();
    // A node that is alone reads the feed once, for what it heard before a restart.
    if (!this.node.isAlone || this.caughtUpTo === 0) {
      const from = Math.max(end - LIVE_SECONDS, Math.min(this.caughtUpTo, end) - MOST_LAG_SECONDS);
      // Frames lie further ahead only if the clock has been set back.
      const to = end + MOST_LAG_SECONDS;
      for (const [node, second] of this.latestOfNode) if (second < from || second >= to) this.latestOfNode.delete(node);
      const known = new Map(this.latestOfNode).set(this.node.id, Number.MAX_SAFE_INTEGER);
      for (const frame of await this.feed.newerThan(known, { from, to })) {
        this.intake.window.add(frame);
        this.latestOfNode.set(frame.node, Math.max(frame.second, this.latestOfNode.get(frame.node) ?? 0));
      }
      this.caughtUpTo = end;
    }
    return new FleetView(this.intake.window, end);
  }
}
