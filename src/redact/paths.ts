import type { Finder } from "./literals.js";
import type { Span } from "./masks.js";
import { MIN_LEARNT_LENGTH } from "./names.js";

const CLIMBS = /(?:^|[/\\]|%2f|%5c)(?:\.|%2e){2}(?:[/\\]|%2f|%5c|$)/i;
const SLASH = /[/\\]|%2f|%5c/i;
/** The name is itself a part of a path, as in `docs/token=`. */
const IN_SEGMENT = /(?<=[\w.][/\\][\w.-]{1,64}[=:]["']?)/y;

/**
 * Keeps a guess at a secret from hiding where a path leads: in `docs/token=x/../../deploy.sh`, at most `x` is masked.
 * A value is taken for a path when it climbs with `..`, or when its name stands within one.
 */
export function sparingPaths(find: Finder): Finder {
  return (text, spans) => {
    const first = spans.length;
    find(text, spans);
    for (const span of spans.splice(first)) {
      const spared = sparePath(text, span);
      if (spared) spans.push(spared);
    }
  };
}

function sparePath(text: string, span: Span): Span | undefined {
  const written = text.slice(span.start, span.end);
  IN_SEGMENT.lastIndex = span.start;
  const isPath = IN_SEGMENT.test(text) ? /\//.test(written) || CLIMBS.test(written) : isClimbingPath(written);
  if (!isPath) return span;
  const segment = written.slice(0, written.search(SLASH));
  if (segment.length < MIN_LEARNT_LENGTH) return undefined;
  // Its echo is not looked for, since that could be a later segment of the same path.
  const secret = { kind: span.secret.kind, text: segment };
  return { start: span.start, end: span.start + segment.length, secret, learn: false };
}

function isClimbingPath(written: string): boolean {
  return CLIMBS.test(written) && !/\s/.test(written);
}
