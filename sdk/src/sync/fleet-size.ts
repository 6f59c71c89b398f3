/** Longer than the longest wait before a reconnect. */
const SHRINK_AFTER_MS = 6000;

/**
 * How many instances share the fleet's limits. It grows at once but shrinks only after a while, because a server that
 * is stopping or starting sees only some of the running instances, and each would take too large a share.
 */
export class FleetSize {
  instances = 1;
  private smaller?: { instances: number; timer: NodeJS.Timeout };

  constructor(private readonly changed: (instances: number) => void) {}

  hear(instances: unknown): void {
    if (typeof instances !== 'number' || !(instances >= 1)) return;
    if (instances >= this.instances) {
      this.become(instances);
      return;
    }
    const timer =
      this.smaller?.timer ?? setTimeout(() => this.become(this.smaller?.instances), SHRINK_AFTER_MS).unref();
    this.smaller = { instances, timer };
  }

  /** Forgets a smaller size that is not yet in use. */
  hold(): void {
    clearTimeout(this.smaller?.timer);
    this.smaller = undefined;
  }

  private become(instances = this.instances): void {
    this.hold();
    if (instances === this.instances) return;
    this.instances = instances;
    this.changed(instances);
  }
}
