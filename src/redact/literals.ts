import { createAutomaton } from "./automaton.js";
import { blankMasks, type Secret, type Span } from "./masks.js";

export type Finder = (text: string, spans: Span[]) => void;

/** Up to this many, a native search for each beats one pass of the automaton. */
const FEW_SPELLINGS = 128;

/** Finds known secrets as they are, escaped as in JSON text, and encoded as in a URL. */
export function createLiteralFinder(secrets: Iterable<Secret>): Finder {
  const bySpelling = new Map<string, Secret>();
  for (const secret of secrets) {
    for (const spelling of spellingsOf(secret.text)) if (!bySpelling.has(spelling)) bySpelling.set(spelling, secret);
  }
  const spellings = [...bySpelling.keys()];
  const note = (spans: Span[], spelling: string, start: number) => {
    const secret = bySpelling.get(spelling) as Secret;
    const last = spans.at(-1);
    const end = start + spelling.length;
    // Repetitive text would otherwise yield a span for every character.
    const repeats = last?.secret === secret && last.start <= start && start <= last.end;
    if (repeats) spans[spans.length - 1] = { ...last, end: Math.max(end, last.end) };
    else spans.push({ start, end, secret, learn: true });
  };
  if (spellings.length > FEW_SPELLINGS) {
    const search = createAutomaton(spellings);
    return (text, spans) => search(text, (spelling, start) => note(spans, spelling, start));
  }
  return (text, spans) => {
    for (const spelling of spellings) {
      if (spelling.length > text.length) continue;
      for (let start = text.indexOf(spelling); start >= 0; start = text.indexOf(spelling, start + spelling.length)) {
        note(spans, spelling, start);
      }
    }
  };
}

function spellingsOf(text: string): string[] {
  if (/^[\w.-]*$/.test(text)) return [text];
  const escaped = JSON.stringify(text).slice(1, -1);
  const formEncoded = new URLSearchParams({ "": text }).toString().slice(1);
  // The round trip replaces lone surrogates, on which encodeURIComponent throws.
  const urlEncoded = encodeURIComponent(Buffer.from(text).toString());
  return [text, escaped, JSON.stringify(escaped).slice(1, -1), escaped.replaceAll("/", "\\/"), urlEncoded, formEncoded];
}

export function containsAny(text: string, secrets: readonly Secret[]): boolean {
  const spans: Span[] = [];
  if (secrets.length > 0) createLiteralFinder(secrets)(blankMasks(text), spans);
  return spans.length > 0;
}
