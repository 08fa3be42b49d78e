/** Repeats `tick`, never two at once, for as long as `hasWork` holds. A tick that fails is left to the next. */
export class Ticker {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly pauseMs: number,
    private readonly hasWork: () => boolean,
    private readonly tick: () => Promise<void>,
  ) {}

  /** For when there is new work. */
  wake(): void {
    this.timer ??= setTimeout(() => void this.run(), this.pauseMs).unref();
  }

  private async run(): Promise<void> {
    if (this.hasWork()) await this.tick().catch(() => {});
    this.timer = undefined;
    if (this.hasWork()) this.wake();
  }
}
