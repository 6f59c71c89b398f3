interface RequestHead {
  method?: string;
  headers: { upgrade?: string; connection?: string };
}

export function isWebSocket({ method, headers }: RequestHead): boolean {
  return (
    method === 'GET' && headers.upgrade?.toLowerCase() === 'websocket' && /upgrade/i.test(headers.connection ?? '')
  );
}

/**
 * A Node server with an `upgrade` listener stops parsing a request that offers any upgrade, body and all, and Java's
 * client offers h2c on every request. Given a subclass of `IncomingMessage`, this makes only a WebSocket count as one.
 */
export function upgradeOnlyWebSockets<Class extends { prototype: RequestHead }>(requestClass: Class): Class {
  Object.defineProperty(requestClass.prototype, 'upgrade', {
    get(this: RequestHead) {
      return this.method === 'CONNECT' || isWebSocket(this);
    },
    set: () => undefined,
  });
  return requestClass;
}
