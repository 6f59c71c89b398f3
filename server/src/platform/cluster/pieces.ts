// NOTIFY takes under 8,000 bytes, so a longer notice goes in pieces. Those of one transaction arrive together, in order.

/** A character is four bytes of UTF-8 at most. */
const PIECE = /.{1,1990}/gsu;

/** PostgreSQL drops a repeat within one transaction, so each piece but the last begins with its number. */
const NUMBERED = /^\d+\+/;
const LAST = /^=/;

/** `json` is an object's. One that is short enough goes as it is. */
export function toPieces(json: string): string[] {
  const pieces = json.match(PIECE) ?? [];
  if (pieces.length === 1) return pieces;
  return pieces.map((piece, index) => (index < pieces.length - 1 ? `${index}+${piece}` : `=${piece}`));
}

/** Takes one connection's pieces in order, and gives each notice once it is whole. */
export function joiner(): (piece: string) => string | undefined {
  let begun = '';
  return (piece) => {
    if (NUMBERED.test(piece)) {
      begun += piece.replace(NUMBERED, '');
      return undefined;
    }
    const whole = begun + piece.replace(LAST, '');
    begun = '';
    return whole;
  };
}
