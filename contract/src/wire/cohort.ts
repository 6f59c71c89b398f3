// A value's place in a key's cohorts: 32-bit FNV-1a over the UTF-8 of the key, a zero byte and the value, then
// MurmurHash3's finaliser, scaled to [0, 100). `contract/cases` tests every SDK against it.

const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;
const utf8 = /* @__PURE__ */ new TextEncoder();

function absorb(seed: number, text: string): number {
  let hash = seed;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0x7f) return absorbBytes(hash, utf8.encode(text.slice(index)));
    hash = Math.imul(hash ^ code, FNV_PRIME);
  }
  return hash;
}

function absorbBytes(seed: number, bytes: Uint8Array): number {
  let hash = seed;
  for (const byte of bytes) hash = Math.imul(hash ^ byte, FNV_PRIME);
  return hash;
}

/** Lets every bit of the input reach every bit of the unsigned result. */
export function avalanche(input: number): number {
  let hash = Math.imul(input ^ (input >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

/** The key's part of the hash. It gives each switch its own cohorts, so the same users are not always first. */
export function cohortSeed(key: string): number {
  return absorb(FNV_OFFSET, `${key}\0`);
}

export function cohortPosition(seed: number, value: string): number {
  return (avalanche(absorb(seed, value)) / 2 ** 32) * 100;
}
