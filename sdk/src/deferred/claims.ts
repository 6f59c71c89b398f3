import type { Store, Unclaimed } from './store.js';
import type { DeferredItem } from './types.js';

const PAGE = 1000;

/**
 * Offers the ownerless items to the app's `claim`, a page at a time and repeatedly, and takes those that it accepts.
 */
export class Claims {
  private last: Unclaimed | undefined;

  constructor(
    private readonly store: Store,
    private readonly isOwn: (item: DeferredItem<unknown>) => boolean,
  ) {}

  async claimNextPage(): Promise<void> {
    const page = await this.store.unclaimed(this.last, PAGE);
    this.last = page.length < PAGE ? undefined : page.at(-1);
    const own = page.filter(({ item }) => this.isOwn(item));
    for (const queue of new Set(own.map((each) => each.queue))) {
      const ids = own.filter((each) => each.queue === queue).map(({ item }) => item.id);
      await this.store.moveIn(queue, ids);
    }
  }
}
