import type { IncomingMessage, ServerResponse } from 'node:http';
import { quoteLongIntegers } from '@spillway/contract';
import { problemAnswer, sendAnswer } from '@spillway/sdk/http';
import { afterReads } from './after-reads.js';

const MOST_BODY_BYTES = 64 * 1024;

/** A refusal that the caller should read. */
export class BadCall extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value);
  response.writeHead(status, ['content-type', 'application/json', 'content-length', String(Buffer.byteLength(body))]);
  response.end(body);
}

export function sendProblem(response: ServerResponse, status: number, detail: string): void {
  sendAnswer(response, problemAnswer(status, detail));
}

export function sendFailure(response: ServerResponse, error: unknown): void {
  if (error instanceof BadCall) {
    sendProblem(response, error.status, error.message);
    return;
  }
  // The caller hung up while its call was queued.
  if (response.req.socket.destroyed) return;
  console.error(error);
  if (response.headersSent) response.destroy();
  else sendProblem(response, 500, 'Something went wrong in the sidecar; its log says what');
}

/** An empty body is `{}`, and one that is not JSON is undefined. */
function parse(text: string): unknown {
  try {
    return text === '' ? {} : JSON.parse(quoteLongIntegers(text));
  } catch {
    return undefined;
  }
}

/** Calls back with the parsed body, whatever its Content-Type, unless it has refused the body for its size. */
export function readJson(request: IncomingMessage, response: ServerResponse, use: (body: unknown) => void): void {
  const finish = (bytes: Buffer | null): void => {
    try {
      // trimStart also drops a byte order mark.
      use(parse(bytes?.toString().trimStart() ?? ''));
    } catch (error) {
      sendFailure(response, error);
    }
  };
  // A small body comes with its headers, and taking it whole costs far less than streaming it.
  afterReads(() => {
    if (request.complete && request.readableLength <= MOST_BODY_BYTES) finish(request.read() as Buffer | null);
    else collect(request, response, finish);
  });
}

function collect(request: IncomingMessage, response: ServerResponse, finish: (bytes: Buffer) => void): void {
  const chunks: Buffer[] = [];
  let size = 0;
  request.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MOST_BODY_BYTES) chunks.push(chunk);
    else if (!response.headersSent)
      sendProblem(response, 413, `The body is over the limit of ${MOST_BODY_BYTES / 1024} kB`);
  });
  request.on('end', () => size <= MOST_BODY_BYTES && finish(Buffer.concat(chunks)));
}
