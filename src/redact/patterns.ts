import { messageOf, PawlError } from "../common/errors.js";
import { re2 } from "../common/re2.js";
import type { Finder } from "./literals.js";

/** Finds what one of the user's own patterns matches. RE2 does not backtrack, whatever they wrote. */
export function createPatternFinder(source: string): Finder {
  const pattern = compile(source);
  return (text, spans) => {
    for (const matcher = pattern.matcher(text); matcher.find(); ) {
      const [start, end] = [matcher.start(), matcher.end()];
      if (end > start)
        spans.push({ start, end, secret: { kind: "pattern", text: text.slice(start, end) }, learn: true });
    }
  };
}

function compile(source: string) {
  try {
    return re2().compile(source);
  } catch (cause) {
    throw new PawlError("invalid_workflow", `A pattern under redact.patterns is not valid: ${messageOf(cause)}`, {
      hint: "Write it in RE2 syntax, which has no look-around and no back-references.",
      cause,
    });
  }
}
