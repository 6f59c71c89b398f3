/** The points that were credited, beside the orders that were paid. An order's id is its idempotency key. */
export class Ledger {
  private readonly credited = new Set<string>();
  private readonly owed = new Set<string>();
  private repeatsIgnored = 0;

  credit(order: string): void {
    if (this.credited.has(order)) this.repeatsIgnored++;
    this.credited.add(order);
    this.owed.delete(order);
  }

  notePaid(order: string): void {
    if (!this.credited.has(order)) this.owed.add(order);
  }

  summary(): { credited: number; owed: number; repeatsIgnored: number } {
    return { credited: this.credited.size, owed: this.owed.size, repeatsIgnored: this.repeatsIgnored };
  }
}
