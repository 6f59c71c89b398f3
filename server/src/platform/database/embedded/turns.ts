export type Release = () => void;

/** Gives one connection to one caller at a time: first the urgent ones, then the others, each in the order of asking. */
export class Turns {
  private readonly urgent: ((release: Release) => void)[] = [];
  private readonly ordinary: ((release: Release) => void)[] = [];
  private isTaken = false;

  get hasUrgentWaiting(): boolean {
    return this.urgent.length > 0;
  }

  take({ isUrgent }: { isUrgent: boolean }): Promise<Release> {
    return new Promise((give) => {
      (isUrgent ? this.urgent : this.ordinary).push(give);
      if (!this.isTaken) this.passOn();
    });
  }

  private passOn(): void {
    const next = this.urgent.shift() ?? this.ordinary.shift();
    this.isTaken = next !== undefined;
    next?.(() => this.passOn());
  }
}
