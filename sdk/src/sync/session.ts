import type { HandshakeRefusal, Hello } from '@spillway/contract';

/** The longest that closing waits for the network. */
export const FLUSH_MS = 500;

/** One connection to the server, by either transport. It is never reused, so its messages are never sent again later. */
export interface Session {
  /** False before it has opened, and while earlier messages still wait for the network. */
  readonly canSend: boolean;
  send(event: string, payload: unknown): void;
  /** Waits briefly for unsent messages, then disconnects. */
  close(): Promise<void>;
}

export interface Ending {
  reason: string;
  refusal?: HandshakeRefusal;
  /** Something answered but did not accept this transport, so a simpler one may still work. */
  isUnsupported: boolean;
}

export interface SessionListener {
  hello(): Hello;
  opened(): void;
  message(event: string, payload: unknown, answer?: (value: unknown) => void): void;
  ended(ending: Ending): void;
}
