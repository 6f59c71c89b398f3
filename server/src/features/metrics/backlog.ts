const LONGEST_WAIT_SECONDS = 60;

/** What waits to be stored. While the database is down it keeps the last minute, and no more. */
export class Backlog<Item extends { second: number }> {
  private waiting: Item[] = [];

  constructor(private readonly store: (items: Item[]) => Promise<void>) {}

  add(items: readonly Item[], second: number): void {
    this.waiting = [...this.waiting.filter((item) => item.second > second - LONGEST_WAIT_SECONDS), ...items];
  }

  async flush(): Promise<void> {
    const items = this.waiting.splice(0);
    if (items.length === 0) return;
    try {
      await this.store(items);
    } catch (error) {
      this.waiting = [...items, ...this.waiting];
      throw error;
    }
  }
}
