// Clients that offer to upgrade a plain connection to HTTP/2.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from 'vitest';
import { folderOf } from '../support/cli.js';
import { lacks } from '../support/programs.js';
import { startServer, type TestServer } from '../support/server.js';

let server: TestServer;
let token: string;
let flag: string;
beforeAll(async () => {
  server = await startServer();
  token = await server.sdkToken('shop');
  flag = `${server.url}/ofrep/v1/evaluate/flags/points`;
  await server.putRule('shop', 'points', {});
  await server.request('POST', '/api/v1/envs/production/services/shop/rules/points/degrade', { reason: 'test' });
});

const run = async (command: string, ...args: string[]) => (await promisify(execFile)(command, args)).stdout;

it.skipIf(lacks('curl'))('answers curl --http2, and reads its body', async () => {
  const curl = (...args: string[]) => run('curl', '--silent', '--http2', '--noproxy', '*', ...args);
  expect(await curl(`${server.url}/healthz`, `${server.url}/healthz`)).toBe('{"status":"ok"}'.repeat(2));
  const headers = ['-H', `authorization: Bearer ${token}`, '-H', 'content-type: application/json'];
  expect(JSON.parse(await curl(...headers, '-d', '{"context":[]}', flag)).errorCode).toBe('INVALID_CONTEXT');
});

const ASK = `import java.net.URI;
import java.net.http.*;

class Ask {
  public static void main(String[] args) throws Exception {
    var client = HttpClient.newHttpClient();
    var request = HttpRequest.newBuilder(URI.create(args[0]))
        .headers("Authorization", "Bearer " + args[1], "Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString("{}")).build();
    for (int n = 0; n < 2; n++) System.out.println(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
  }
}`;

it.skipIf(lacks('javac'))("gives a kill switch to Java's own client, twice on one connection", async () => {
  const lines = (await run('java', join(folderOf({ 'Ask.java': ASK }), 'Ask.java'), flag, token)).trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).value)).toEqual([true, true]);
});
