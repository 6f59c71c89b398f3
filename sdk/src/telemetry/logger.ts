export interface Logger {
  info(message: string): void;
  warn(message: string): void;
}

const MOST_REMEMBERED = 1000;

/** On stderr, so that it never mixes with what a program prints. */
const standardError: Logger = {
  info: (message) => console.error(`[spillway] ${message}`),
  warn: (message) => console.warn(`[spillway] ${message}`),
};

/**
 * Calls the app's code where an error has no caller to go to. It also catches a rejection of the promise that it
 * returns.
 */
export function contain(work: () => unknown, onError: (error: unknown) => void): void {
  try {
    const result = work();
    if (result instanceof Promise) result.catch(onError);
  } catch (error) {
    onError(error);
  }
}

const ignore = (): void => undefined;

/** The app's logger, made safe: it never throws. */
export class SafeLogger implements Logger {
  private readonly said = new Set<string>();

  constructor(private readonly target: Record<keyof Logger, (message: string) => unknown> = standardError) {}

  info(message: string): void {
    contain(() => this.target.info(message), ignore);
  }

  warn(message: string): void {
    contain(() => this.target.warn(message), ignore);
  }

  /** For faults in the app's use of the SDK, which would otherwise be logged on every call. */
  warnOnce(message: string, error?: unknown): void {
    if (this.said.has(message) || this.said.size >= MOST_REMEMBERED) return;
    this.said.add(message);
    this.warn(error instanceof Error ? `${message}: ${JSON.stringify(error.message)}` : message);
  }
}
