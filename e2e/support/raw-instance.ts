import { LINK_EVENTS, PROTOCOL_VERSION, type Hello, type Snapshot, type SyncStatus } from '@spillway/contract';
import { io, type Socket } from 'socket.io-client';

export interface RawInstance {
  socket: Socket;
  snapshots: Snapshot[];
}

export const statusOn = ({ epoch, revision, hash }: Snapshot): SyncStatus => ({ applied: { epoch, revision, hash } });

/**
 * Speaks the link with no SDK, for tests of the server alone. It resolves on its first snapshot, or rejects with the
 * handshake's refusal. `answer` gives the acknowledgement of each snapshot, or undefined to stay silent.
 */
export function connectRaw(
  url: string,
  hello: Partial<Hello>,
  answer: (snapshot: Snapshot) => SyncStatus | undefined = statusOn,
): Promise<RawInstance> {
  const auth = { protocol: PROTOCOL_VERSION, instance: 'raw', sdk: 'test/0', standing: { applied: null }, ...hello };
  const socket = io(url, { transports: ['websocket'], forceNew: true, reconnection: false, auth });
  const snapshots: Snapshot[] = [];
  return new Promise((resolve, reject) => {
    socket.on('connect_error', reject);
    socket.on(LINK_EVENTS.snapshot, (snapshot: Snapshot) => {
      snapshots.push(snapshot);
      const status = answer(snapshot);
      if (status) socket.emit(LINK_EVENTS.ack, status);
      resolve({ socket, snapshots });
    });
  });
}
