const PIECE_CHARACTERS = 1200;
const PIECE_LINES = 20;

/** Cuts a text into pieces that are each cheap to draw, after a line break where it can. Joined, they are the text. */
export function piecesOf(text: string, most = Number.POSITIVE_INFINITY): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length && pieces.length < most; ) {
    const piece = firstPiece(text.slice(start, start + PIECE_CHARACTERS + 1));
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}

function firstPiece(text: string): string {
  const lines = text.slice(0, PIECE_CHARACTERS).split("\n");
  if (lines.length <= PIECE_LINES && text.length <= PIECE_CHARACTERS) return text;
  // A short line before a very long one would make a piece that shows almost nothing.
  const breaksLate = (lines.at(-1)?.length ?? 0) <= PIECE_CHARACTERS / 2;
  if (lines.length > PIECE_LINES || breaksLate)
    return `${lines.slice(0, Math.min(PIECE_LINES, lines.length - 1)).join("\n")}\n`;
  // Half of a surrogate pair would be drawn as another character, and escape being spelt out.
  const splitsPair = (text.codePointAt(PIECE_CHARACTERS - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? PIECE_CHARACTERS - 1 : PIECE_CHARACTERS);
}
