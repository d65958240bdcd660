import { re2 } from "../../common/re2.js";

interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by their text. */
  toString(): string;
}

/** An escape, a character class, the start of a look-around, or any other character. */
const TOKEN = /\\(?:k<\w+>|[1-9]\d*|.)|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|./gs;

/**
 * Linear time wherever RE2 can express the pattern. Look-around and back-references need JavaScript's engine, which can
 * take exponential time to refuse a text, so RE2 first refuses what misfits the rest of the pattern.
 */
export function compileSchemaPattern(pattern: string): Pattern {
  const exact = linear(pattern);
  if (exact) return { test: (text) => exact.test(text), toString: () => pattern };
  const backtracking = new RegExp(pattern, /\\[pP]\{|\\u\{/.test(pattern) ? "u" : "");
  const looser = linear(loosened(pattern));
  // The two engines disagree on some characters outside printable ASCII, such as which of them are spaces.
  const isRuledOut = (text: string) => /^[ -~]*$/.test(text) && looser?.test(text) === false;
  return { test: (text) => !isRuledOut(text) && backtracking.test(text), toString: () => pattern };
}

function linear(pattern: string): Pick<Pattern, "test"> | undefined {
  try {
    return re2().compile(re2().translateRegExp(pattern));
  } catch {
    return undefined;
  }
}

/** The pattern without its look-arounds, and with any text in place of a back-reference. */
function loosened(pattern: string): string {
  let depth = 0;
  return pattern.replace(TOKEN, (token) => {
    if (token.startsWith("(?") || (depth > 0 && token === "(")) depth++;
    else if (depth === 0) return /^\\(?:k<|[1-9])/.test(token) ? "(?:.*)" : token;
    else if (token === ")" && --depth === 0) return "(?:)";
    return "";
  });
}
