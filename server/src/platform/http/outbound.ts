import { Injectable } from '@nestjs/common';
import { EnvHttpProxyAgent, type Agent, type Dispatcher } from 'undici';
import * as z from 'zod';
import { Config } from '../config.js';

/** As for curl, an address with no scheme is HTTP. The message leaves the value out, since it may hold a password. */
const proxy = z
  .string()
  .trim()
  .transform((text) => (text.includes('://') ? text : `http://${text}`))
  .pipe(z.url({ protocol: /^(https?|socks5)$/, error: 'must be an address like http://proxy.example.com:3128' }))
  .optional();
const hosts = z.string().trim().optional();

const VARIABLES = {
  http_proxy: proxy,
  HTTP_PROXY: proxy,
  https_proxy: proxy,
  HTTPS_PROXY: proxy,
  no_proxy: hosts,
  NO_PROXY: hosts,
};

/** The way out for every HTTP call that the server makes: through the environment's proxy, if it names one. */
@Injectable()
export class Outbound {
  private readonly proxies: Record<'httpProxy' | 'httpsProxy' | 'noProxy', string>;

  constructor(config: Config) {
    const variables = config.read(VARIABLES);
    this.proxies = {
      httpProxy: variables.http_proxy ?? variables.HTTP_PROXY ?? '',
      httpsProxy: variables.https_proxy ?? variables.HTTPS_PROXY ?? '',
      noProxy: variables.no_proxy ?? variables.NO_PROXY ?? '',
    };
  }

  get hasProxy(): boolean {
    return this.proxies.httpProxy !== '' || this.proxies.httpsProxy !== '';
  }

  dispatcher(options: Agent.Options = {}): Dispatcher {
    // Plain HTTP is forwarded and not tunnelled, since many proxies allow tunnels only to port 443.
    return new EnvHttpProxyAgent({ ...options, ...this.proxies, proxyTunnel: false });
  }
}
