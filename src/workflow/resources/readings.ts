/** A URI that is encoded more often than this is refused. */
const MOST_DECODINGS = 8;
/** A segment of dots alone, which some file systems also take with spaces or a `;parameter` after them. */
const DOT_SEGMENT = /(?:^|[/:?#=&;])[ ]*\.[ ]*\.[. ]*(?:$|[/?#&;])|\/[ ]*\.[ ]*(?:$|[/?#;])/;
/** Overlong UTF-8, which lax decoders read as ASCII, and the `%uXXXX` form of some web servers. */
const IRREGULAR_ESCAPE = /%(?:c[01]|e0%[89]|f0%8|u[\da-f]{4})/i;

/**
 * The ways in which a server may read a URI: as it is, and decoded once or more, with backslashes as slashes and without
 * what URL parsers strip. Undefined if any of them has `.` or `..` for a segment, and so may lead anywhere.
 */
export function readingsOf(uri: string): string[] | undefined {
  const readings = [uri];
  for (let text = uri; readings.length <= 2 * MOST_DECODINGS; ) {
    const cleaned = clean(text);
    // A server that is written in C stops at a NUL.
    if (text.includes("\0") || IRREGULAR_ESCAPE.test(cleaned) || DOT_SEGMENT.test(cleaned)) return undefined;
    const decoded = decode(cleaned);
    readings.push(cleaned, decoded);
    if (decoded === text) return [...new Set(readings)];
    text = decoded;
  }
  return undefined;
}

function clean(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/[\p{Cc}\p{Cf}]/gu, (character) => (character === "\0" ? character : ""))
    .replace(/\s/g, " ")
    .replaceAll("\\", "/")
    .trim();
}

/** Unlike `decodeURIComponent`, it passes over a stray `%`, as servers do. */
function decode(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}
