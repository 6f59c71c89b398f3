import { LINK_EVENTS, type ExplainRequest, type Instance } from '@spillway/contract';
import type { Socket } from 'socket.io';

/** How the server reaches one instance. */
export interface Connection {
  readonly transport: Instance['transport'];
  /** Snapshots and fleet sizes are pushed to sockets, many at once. Over HTTP they go in the answer to a request. */
  readonly socket?: Socket;
  readonly canExplain: boolean;
  send(event: string, payload: unknown): void;
  /** Rejects if no answer comes in time. */
  explain(request: ExplainRequest, patienceMs: number): Promise<unknown>;
}

export function socketConnection(socket: Socket): Connection {
  return {
    transport: 'websocket',
    socket,
    canExplain: true,
    send: (event, payload) => void socket.emit(event, payload),
    explain: (request, patienceMs) => socket.timeout(patienceMs).emitWithAck(LINK_EVENTS.explain, request),
  };
}
