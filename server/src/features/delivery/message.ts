import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { PART_LENGTH, type Part } from '@spillway/contract';

/** A snapshot or a delta, ready for any number of instances. Each encoding is made once, when it is first needed. */
export class Message {
  private text?: string;
  private packed?: Promise<Buffer>;
  private pieces?: Promise<Part[]>;

  constructor(
    readonly event: Part['event'],
    readonly payload: object,
  ) {}

  get json(): string {
    return (this.text ??= JSON.stringify(this.payload));
  }

  gzipped(): Promise<Buffer> {
    return (this.packed ??= promisify(gzip)(this.json));
  }

  parts(): Promise<Part[]> {
    return (this.pieces ??= this.gzipped().then((bytes) => {
      const data = bytes.toString('base64');
      const count = Math.ceil(data.length / PART_LENGTH);
      return Array.from({ length: count }, (_, index) => {
        return { event: this.event, index, count, data: data.slice(index * PART_LENGTH, (index + 1) * PART_LENGTH) };
      });
    }));
  }
}
