import { createServer, IncomingMessage, type RequestListener } from 'node:http';
import { ExpressAdapter } from '@nestjs/platform-express';
import { upgradeOnlyWebSockets } from '@spillway/contract';

const Request = upgradeOnlyWebSockets(class extends IncomingMessage {});

/** Answers in HTTP/1.1 a request that offers another protocol, which socket.io would otherwise take and drop. */
export class HttpAdapter extends ExpressAdapter {
  override initHttpServer(): void {
    this.setHttpServer(createServer({ IncomingMessage: Request }, this.getInstance<RequestListener>()));
  }
}
