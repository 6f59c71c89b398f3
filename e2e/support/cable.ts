import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** `cut` resets connections; `silent` keeps them open and passes nothing, as a black hole does. */
export type CableState = 'whole' | 'cut' | 'silent';

export interface Cable {
  /** The given URL, by way of this cable. */
  url: string;
  /** How many bytes the far end has sent. */
  received: number;
  set(state: CableState): void;
  close(): void;
}

/** A TCP relay on loopback that can be broken. `affects` picks connections by their first bytes; the rest stay whole. */
export async function layCable(url: string, affects: (greeting: Buffer) => boolean = () => true): Promise<Cable> {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  let state: CableState = 'whole';

  function relay(from: Socket, to: Socket, isAffected: boolean): void {
    if (isAffected) sockets.add(from);
    from.on('data', (bytes) => to.write(bytes));
    from.on('error', () => undefined);
    from.on('close', () => {
      sockets.delete(from);
      to.end();
    });
    if (isAffected && state === 'silent') from.pause();
  }

  const server = createServer({ noDelay: true }, (near) => {
    near.on('error', () => undefined);
    near.once('data', (greeting) => {
      const isAffected = affects(greeting);
      if (isAffected && state === 'cut') return void near.destroy();
      const far = connect({ host: '127.0.0.1', port: Number(target.port), noDelay: true });
      far.on('data', (bytes) => (cable.received += bytes.length));
      near.pause().unshift(greeting);
      relay(near, far, isAffected);
      relay(far, near, isAffected);
      if (!isAffected || state === 'whole') near.resume();
    });
  });
  await once(server.unref().listen(0, '127.0.0.1'), 'listening');

  const cable: Cable = {
    url: Object.assign(new URL(url), { port: (server.address() as AddressInfo).port }).href.replace(/\/$/, ''),
    received: 0,
    set(next) {
      state = next;
      for (const socket of sockets) {
        if (next === 'silent') socket.pause();
        else if (next === 'cut') socket.destroy();
        else socket.resume();
      }
    },
    close() {
      cable.set('cut');
      server.close();
    },
  };
  return cable;
}
