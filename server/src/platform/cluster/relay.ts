import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Ticker } from '../ticker.js';
import { Bus, type BusTopic } from './bus.js';
import { ThisNode } from './node.js';

const BETWEEN_BATCHES_MS = 50;
const PATIENCE_MS = 1500;
/** While the database is slow, what does not fit in the next batch is dropped. */
const MOST_BATCH_LENGTH = 8 * 1024 * 1024;

/** A call of the named procedure or, with no name, the answer to one. */
interface Letter {
  id: number;
  procedure?: string;
  value: unknown;
}

interface Batch {
  from: string;
  /** Each node's letters as gzipped JSON in base64, so that a node unpacks only its own. */
  parcels: [to: string, packed: string][];
}

/** Undefined if no answer came in time. The call may then have run or not. */
export type RemoteCall<Input, Output> = (node: string, input: Input) => Promise<Output | undefined>;

/**
 * Calls from one node to another. Nodes reach each other only through the database, so calls go in batches: a node
 * makes at most 20 statements a second for them, however many there are.
 */
@Injectable()
export class Relay implements OnApplicationBootstrap {
  private readonly batches: BusTopic<Batch>;
  private readonly procedures = new Map<string, (input: never) => unknown>();
  private readonly awaited = new Map<number, (value: unknown) => void>();
  private readonly unsent = new Map<string, string[]>();
  private unsentLength = 0;
  private isSending = false;
  private calls = 0;

  constructor(
    private readonly node: ThisNode,
    private readonly ticker: Ticker,
    bus: Bus,
  ) {
    this.batches = bus.topic('relay');
  }

  /** Not sooner, since a procedure may need any module. */
  onApplicationBootstrap(): void {
    this.batches.subscribe((batch) => this.receive(batch));
  }

  procedure<Input, Output>(name: string, run: (input: Input) => Promise<Output> | Output): RemoteCall<Input, Output> {
    this.procedures.set(name, run);
    return async (node, input) =>
      node === this.node.id ? run(input) : ((await this.call(node, name, input)) as Output | undefined);
  }

  private call(node: string, procedure: string, value: unknown): Promise<unknown> {
    const id = ++this.calls;
    return new Promise((resolve) => {
      const settle = (answer?: unknown): void => {
        clearTimeout(timer);
        this.awaited.delete(id);
        resolve(answer);
      };
      const timer = setTimeout(settle, PATIENCE_MS).unref();
      this.awaited.set(id, settle);
      this.post(node, { id, procedure, value });
    });
  }

  private post(to: string, letter: Letter): void {
    const json = JSON.stringify(letter);
    if (this.unsentLength + json.length > MOST_BATCH_LENGTH) return;
    this.unsentLength += json.length;
    const letters = this.unsent.get(to) ?? [];
    letters.push(json);
    this.unsent.set(to, letters);
    if (!this.isSending) void this.sendAll();
  }

  private async sendAll(): Promise<void> {
    this.isSending = true;
    while (this.unsent.size > 0) {
      const unsent = [...this.unsent];
      this.unsent.clear();
      this.unsentLength = 0;
      await this.ticker.once('relay to other nodes', async () => {
        const parcels = await Promise.all(unsent.map(([to, letters]) => pack(to, letters)));
        await this.batches.tellOthers({ from: this.node.id, parcels });
      });
      await sleep(BETWEEN_BATCHES_MS, undefined, { ref: false });
    }
    this.isSending = false;
  }

  private async receive({ from, parcels }: Batch): Promise<void> {
    const [, packed] = parcels.find(([to]) => to === this.node.id) ?? [];
    if (packed === undefined) return;
    const letters = JSON.parse((await promisify(gunzip)(Buffer.from(packed, 'base64'))).toString()) as Letter[];
    await Promise.all(
      letters.map(async ({ id, procedure, value }) => {
        if (procedure === undefined) this.awaited.get(id)?.(value);
        else this.post(from, { id, value: await this.procedures.get(procedure)?.(value as never) });
      }),
    );
  }
}

async function pack(to: string, letters: readonly string[]): Promise<Batch['parcels'][number]> {
  return [to, (await promisify(gzip)(`[${letters.join()}]`)).toString('base64')];
}
