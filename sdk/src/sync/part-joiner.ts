import { gunzipSync } from 'node:zlib';
import { partSchema } from '@spillway/contract';

/** Puts a large message together again from the parts that one connection receives. */
export class PartJoiner {
  private pieces: string[] = [];

  /** The message, once `input` is its last part. Throws if the parts do not make one. */
  add(input: unknown): { event: string; payload: unknown } | undefined {
    const { event, index, count, data } = partSchema.parse(input);
    if (index === 0) this.pieces = [];
    if (this.pieces.push(data) < count) return undefined;
    const packed = Buffer.from(this.pieces.splice(0).join(''), 'base64');
    return { event, payload: JSON.parse(gunzipSync(packed).toString()) };
  }
}
