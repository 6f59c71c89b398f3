import type { IncomingMessage, ServerResponse } from 'node:http';
import { sendAnswer, type HttpAnswer } from './answers.js';
import { before } from './before.js';
import { hangUpSignal, onResponseEnd } from './connection.js';
import { dropPayload, mute } from './mute.js';

/** One request and its response, whatever the framework. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  send(answer: HttpAnswer): void;
  /** Drops whatever the handler sends from now on. After another answer it would throw, perhaps uncaught. */
  mute(): void;
  /** Calls back when the handler sends its response, whether or not anyone receives it. */
  onHandled(callback: () => void): void;
}

/** The part of Fastify's reply that is used, so that NestJS on Express needs no Fastify types. */
export interface Reply {
  raw: ServerResponse;
  request: { raw: IncomingMessage };
  code(status: number): this;
  headers(values: Record<string, string>): this;
  send(payload?: unknown): unknown;
}

function onResponded(response: ServerResponse, callback: () => void): void {
  before(response, 'end', callback);
  before(response, 'destroy', callback);
  response.once('pipe', callback);
}

export function nodeExchange(request: IncomingMessage, response: ServerResponse): Exchange {
  return {
    request,
    response,
    send: (answer) => sendAnswer(response, answer),
    mute: () => mute(response),
    onHandled: (callback) => onResponded(response, callback),
  };
}

/** Through the reply, so that the app's hooks, such as those for CORS, see the answer. */
export function fastifyExchange(reply: Reply): Exchange {
  const { raw: request } = reply.request;
  const { raw: response } = reply;
  /** The app's hooks may still be sending our own answer, which must be neither muted nor taken for the handler's. */
  const onceClosed = (callback: () => void): void => onResponseEnd(response, hangUpSignal(request), callback);
  return {
    request,
    response,
    // As bytes, which Fastify sends without a serializer.
    send: ({ status, headers, body }) => void reply.code(status).headers(headers).send(Buffer.from(body)),
    mute() {
      reply.send = (payload) => {
        dropPayload(payload);
        return reply;
      };
      onceClosed(() => mute(response));
    },
    onHandled(callback) {
      before(reply, 'send', callback);
      onceClosed(() => onResponded(response, callback));
    },
  };
}
