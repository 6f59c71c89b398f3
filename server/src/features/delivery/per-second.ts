/** Allows a fixed number of events in each second. */
export class PerSecond {
  private second = 0;
  private count = 0;

  constructor(private readonly most: number) {}

  allows(nowMs: number): boolean {
    const second = Math.floor(nowMs / 1000);
    if (second !== this.second) [this.second, this.count] = [second, 0];
    return ++this.count <= this.most;
  }
}
