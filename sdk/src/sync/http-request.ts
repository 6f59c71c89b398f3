import { once } from 'node:events';
import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage, type RequestOptions } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';

export interface HttpAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  /** Undefined if the body is not JSON. */
  json: unknown;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Not `fetch`, whose requests keep a process alive. `timeout` is the longest silence, so a slow download goes on. */
export async function requestJson(
  url: string,
  token: string,
  options: Omit<RequestOptions, 'headers'> & { headers: Record<string, string> },
  body?: string,
): Promise<HttpAnswer> {
  const headers = { authorization: `Bearer ${token}`, 'accept-encoding': 'gzip', ...options.headers };
  const request = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, { ...options, headers });
  request
    // An agent references a socket again when it reuses it.
    .on('socket', (socket) => socket.unref())
    .on('timeout', () => request.destroy(new Error('no answer')))
    // An error after the headers also ends the body, which is where it is noticed.
    .on('error', () => undefined)
    .end(body);
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const bytes = await buffer(response);
  const isPacked = response.headers['content-encoding'] === 'gzip' && bytes.length > 0;
  const json = parseJson((isPacked ? await promisify(gunzip)(bytes) : bytes).toString());
  return { status: response.statusCode ?? 0, headers: response.headers, json };
}
