// The shop around Spillway: three checkout processes behind one address, their dependencies, and shoppers.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEMO_CONDITIONS, matchWord, type Demo } from '@spillway/contract';
import { request } from 'undici';
import type { Child, Children } from '../child.js';
import { Dependencies } from './dependencies.js';
import { serveJson, type Listening, type Reply } from './json-server.js';
import { Ledger } from './ledger.js';
import { Shoppers } from './shoppers.js';

const INSTANCES = ['checkout-1', 'checkout-2', 'checkout-3'];
const PAYMENTS_PER_SECOND = 30;
const RESTART_AFTER_MS = 1000;
const RECENT_MS = 5000;

export type ShopState = Pick<Demo, 'dependencies' | 'payments'> & {
  points: ReturnType<Ledger['summary']>;
  processes: { instance: string; pid?: number }[];
};

export interface Protection {
  url: string;
  token: string;
  cacheDir: string;
}

export class Shop {
  readonly dependencies = new Dependencies();
  shoppers: Shoppers | undefined;
  private readonly checkouts = new Map<string, Child<string>>();
  private readonly servers: Listening[] = [];
  private readonly ledger = new Ledger();
  private readonly orders: Promise<Child<string>>;
  private turn = 0;

  constructor(
    private readonly children: Children,
    private readonly tell: (news: string) => void,
  ) {
    // It takes seconds, so it starts beside the server. If it fails, `open` rejects.
    this.orders = children.start(new URL('orders-process.js', import.meta.url), [], {});
    this.orders.catch(() => undefined);
  }

  /** Returns the shop's address. */
  listen(): Promise<string> {
    return this.serve((url, { method }) => this.route(url, method));
  }

  /** Without `protection`, checkout has no server and no rules, so every call just runs. */
  async open(protection?: Protection): Promise<void> {
    const dependenciesUrl = await this.serve((url) => this.answerCheckout(url));
    await Promise.all(INSTANCES.map((instance) => this.startCheckout(instance, dependenciesUrl, protection)));
    this.shoppers = new Shoppers(PAYMENTS_PER_SECOND, async (user) => (await this.checkOut(user)).status === 200);
  }

  close(): void {
    this.shoppers?.stop();
    for (const server of this.servers) server.close();
  }

  state(): ShopState {
    const recent = this.shoppers?.payments.filter(({ endedAt }) => endedAt > Date.now() - RECENT_MS) ?? [];
    const succeeded = recent.filter(({ paid }) => paid).length;
    return {
      dependencies: this.dependencies.list(),
      payments: { succeeded, failed: recent.length - succeeded },
      points: this.ledger.summary(),
      processes: INSTANCES.map((instance) => ({ instance, pid: this.checkouts.get(instance)?.process.pid })),
    };
  }

  private async serve(handler: Parameters<typeof serveJson>[0]): Promise<string> {
    const server = await serveJson(handler);
    this.servers.push(server);
    return server.url;
  }

  /** A slow points service still credits an order after checkout has given up, which is why a replay needs its key. */
  private async answerCheckout({ pathname, searchParams }: URL): Promise<Reply> {
    const reply = await this.dependencies.answer(pathname.slice(1));
    const order = searchParams.get('order');
    if (order !== null && reply.status === 200) this.ledger.credit(order);
    return reply;
  }

  private async startCheckout(instance: string, dependenciesUrl: string, protection?: Protection): Promise<void> {
    const args = [
      instance,
      dependenciesUrl,
      (await this.orders).ready,
      ...(protection ? [join(protection.cacheDir, instance)] : []),
    ];
    const variables = { SPILLWAY_URL: protection?.url, SPILLWAY_TOKEN: protection?.token };
    const child = await this.children.start<string>(new URL('checkout.js', import.meta.url), args, variables);
    this.checkouts.set(instance, child);
    const restart = async (): Promise<void> => {
      this.checkouts.delete(instance);
      await sleep(RESTART_AFTER_MS, undefined, { ref: false });
      if (this.children.stopping) return;
      await this.startCheckout(instance, dependenciesUrl, protection);
      this.tell(
        `${instance} stopped, and is running again as process ${this.checkouts.get(instance)?.process.pid ?? ''}.`,
      );
    };
    child.process.once('exit', () => void restart().catch(() => this.tell(`${instance} could not start again.`)));
  }

  private async route({ pathname, searchParams }: URL, method = 'GET'): Promise<Reply> {
    if (pathname === '/') {
      return { ...(await this.checkOut(searchParams.get('user') ?? 'you')), headers: { refresh: '1' } };
    }
    if (pathname === '/state') return { status: 200, body: this.state() };
    const [, name = '', word] = pathname.split('/');
    const condition = matchWord(word, DEMO_CONDITIONS);
    if (method === 'PUT' && condition && this.dependencies.set(name, condition))
      return { status: 200, body: this.state() };
    return {
      status: 404,
      body: { error: 'Try GET /?user=ann, GET /state, or PUT /points/slow, /failing or /healthy' },
    };
  }

  /** Takes the instances in turn and passes over one that does not answer, as a load balancer would. */
  private async checkOut(user: string): Promise<Reply> {
    const urls = [...this.checkouts.values()].map(({ ready }) => ready);
    const first = ++this.turn % urls.length;
    const order = `order-${this.turn}`;
    for (const url of [...urls.slice(first), ...urls.slice(0, first)]) {
      const reply = await request(url, { query: { user, order } })
        .then(async ({ statusCode, body }) => ({ status: statusCode, body: await body.json() }))
        .catch(() => undefined);
      if (reply?.status === 200) this.ledger.notePaid(order);
      if (reply) return reply;
    }
    return { status: 503, body: { error: 'No checkout process is running' } };
  }
}
