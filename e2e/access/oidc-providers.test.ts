// Stand-ins for providers that depart from the certified one, by what their users report.
import { generateKeyPairSync, sign } from 'node:crypto';
import { accessApi } from '@spillway/contract';
import { beforeAll, expect, it } from 'vitest';
import { startReceiver, type Receiver } from '../support/receiver.js';
import { startServer, type TestServer } from '../support/server.js';
import { Browser } from './browser.js';

const [ID, SECRET] = ['1234-abc.apps.example.com', 'GO-se_cr.et~1'];
const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

let provider: Receiver;
let server: TestServer;
/** What the provider says at the next sign-in. With no `userinfo`, that endpoint is down. */
let next: { method: string; claims: object; userinfo?: object };

function answerTo({ path, headers, body }: Receiver['received'][number]): object | undefined {
  const { url } = provider;
  if (path.endsWith('/userinfo')) return next.userinfo;
  if (!path.endsWith('/token')) {
    const endpoints = ['authorization', 'token', 'userinfo'].map((name) => [`${name}_endpoint`, `${url}/${name}`]);
    const token_endpoint_auth_methods_supported = ['client_secret_post', 'client_secret_basic'];
    return { issuer: url, ...Object.fromEntries(endpoints), token_endpoint_auth_methods_supported };
  }
  // Like Google, it does not percent-decode the header.
  const isBasic = headers.authorization === `Basic ${btoa(`${ID}:${SECRET}`)}`;
  if (!(next.method === 'basic' ? isBasic : new URLSearchParams(body).get('client_secret') === SECRET))
    return undefined;
  const iat = Math.floor(Date.now() / 1000);
  const signed = `${encode({ alg: 'RS256' })}.${encode({ iss: url, aud: ID, iat, exp: iat + 600, ...next.claims })}`;
  const id_token = `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
  return { access_token: 'a', token_type: 'Bearer', id_token };
}

const serverWith = (variables = {}) =>
  startServer({
    variables: {
      SPILLWAY_OIDC_ISSUER: provider.url,
      SPILLWAY_OIDC_CLIENT_ID: ID,
      SPILLWAY_OIDC_CLIENT_SECRET: SECRET,
      SPILLWAY_OIDC_DOMAINS: 'example.com',
      ...variables,
    },
  });

beforeAll(async () => {
  provider = await startReceiver((response) => {
    const answer = answerTo(provider.received.at(-1));
    response.writeHead(answer ? 200 : 401, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer ?? { error: 'invalid_client' }));
  });
  server = await serverWith();
});

/** Gives the address that was signed in, or why not. */
async function signIn(sub: string, claims: object, userinfo?: object, { at = server, method = 'basic' } = {}) {
  const { url, attempt } = await at.call(accessApi.startOidc, {});
  const { state, nonce } = Object.fromEntries(new URL(url).searchParams);
  next = { method, claims: { sub, nonce, ...claims }, userinfo: userinfo && { sub, ...userinfo } };
  const browser = new Browser(at.url);
  const { status, body } = await browser.send(accessApi.finishOidc, {
    body: { attempt, search: `?code=c&state=${state}` },
  });
  return status === 200 ? (await browser.send(accessApi.me, {})).body.email : body.detail;
}

const verified = (email: string) => ({ email, email_verified: true });

it('signs in where the Basic header is not decoded, as at Google', async () => {
  expect(await signIn('g', verified('g@example.com'))).toBe('g@example.com');
});

it('signs in where only userinfo says that the address is verified, as at Okta', async () => {
  expect(await signIn('o', { email: 'o@example.com' }, verified('o@example.com'))).toBe('o@example.com');
});

it('never takes the address from one answer and its verification from the other', async () => {
  expect(await signIn('m', { email: 'boss@example.com' }, verified('m@example.com'))).toBe('m@example.com');
  expect(await signIn('n', { email: 'boss@example.com' }, { email_verified: true })).toContain('has not verified');
  const denied = { email: 'boss@example.com', email_verified: false };
  expect(await signIn('p', denied, verified('boss@example.com'))).toContain('has not verified');
});

it('lets a known person in while userinfo is down', async () => {
  await signIn('k', verified('k@example.com'));
  expect(await signIn('k', { email: 'k@example.com' })).toBe('k@example.com');
});

it('posts its secret when told to, and makes every call through HTTP_PROXY', async () => {
  // The stand-in is its own proxy: a request for a proxy has the whole URL as its path.
  const proxy = { http_proxy: provider.url, no_proxy: 'other.test' };
  const at = await serverWith({ SPILLWAY_OIDC_CLIENT_AUTH: 'client_secret_post', ...proxy });
  provider.received.length = 0;
  expect(await signIn('q', {}, verified('q@example.com'), { at, method: 'post' })).toBe('q@example.com');
  expect(provider.received.map(({ path }) => path)).toEqual(
    ['.well-known/openid-configuration', 'token', 'userinfo'].map((path) => `${provider.url}/${path}`),
  );
});
