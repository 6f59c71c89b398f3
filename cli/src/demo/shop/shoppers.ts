const USERS = 1000;
/** Every fifth visit is the same greedy user's, so that the per-user limit has someone to refuse. */
const BOT_EVERY = 5;
const KEPT_MS = 60_000;

export interface Payment {
  startedAt: number;
  endedAt: number;
  paid: boolean;
}

/** Steady traffic that, like real shoppers, does not slow down when the shop does. */
export class Shoppers {
  /** The last minute's, in the order in which they ended. */
  readonly payments: Payment[] = [];
  private readonly timer: NodeJS.Timeout;
  private visits = 0;

  constructor(
    perSecond: number,
    private readonly pay: (user: string) => Promise<boolean>,
  ) {
    const openedAt = performance.now();
    this.timer = setInterval(() => {
      const due = Math.floor(((performance.now() - openedAt) * perSecond) / 1000);
      // Late visits are sent to catch up, but not after a long pause, such as a laptop's sleep.
      this.visits = Math.max(this.visits, due - Math.ceil(perSecond / 5));
      while (this.visits < due) void this.visit();
    }, 1000 / perSecond);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async visit(): Promise<void> {
    const startedAt = Date.now();
    const user = ++this.visits % BOT_EVERY === 0 ? 'coupon-bot' : `user-${this.visits % USERS}`;
    const paid = await this.pay(user);
    this.payments.push({ startedAt, endedAt: Date.now(), paid });
    while ((this.payments[0]?.endedAt ?? Infinity) < startedAt - KEPT_MS) this.payments.shift();
  }
}
