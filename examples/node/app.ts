// A service with one guarded call and no framework. All of its rules come from the server.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Spillway } from '@spillway/sdk';

// It reads SPILLWAY_URL and SPILLWAY_TOKEN.
const spillway = new Spillway();
await spillway.ready();

/** Stands in for a dependency, which the query can make slow or broken. */
async function fetchPoints(query: URLSearchParams, signal: AbortSignal): Promise<string> {
  const delayMs = Number(query.get('delayMs'));
  if (delayMs > 0) await sleep(delayMs, undefined, { signal });
  if (query.get('fail') === '1') throw new Error('The points service is down');
  return 'real';
}

const server = createServer((request, response) => {
  const [path, search] = (request.url ?? '').split('?');
  if (path !== '/points') {
    response.writeHead(404).end();
    return;
  }
  const query = new URLSearchParams(search);
  void spillway
    .run('points', ({ signal }) => fetchPoints(query, signal), {
      attributes: { userId: query.get('userId') },
      fallback: ({ reason }) => reason,
    })
    .then((answer) => response.setHeader('content-type', 'text/plain').end(answer));
});

const port = Number(process.env.PORT ?? 3000);
server.listen(port, '127.0.0.1', () => console.log(`Try it: curl 'http://127.0.0.1:${port}/points?userId=7'`));
