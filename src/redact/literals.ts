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
  const mayHoldOne = createPrefilter(spellings);
  let search: ReturnType<typeof createAutomaton> | undefined;
  return (text, spans) => {
    const isMany = spellings.length > FEW_SPELLINGS;
    if ((isMany || text.length < spellings.length) && !mayHoldOne(text)) return;
    if (isMany) {
      search ??= createAutomaton(spellings);
      search(text, (spelling, start) => note(spans, spelling, start));
      return;
    }
    for (const spelling of spellings) {
      if (spelling.length > text.length) continue;
      for (let start = text.indexOf(spelling); start >= 0; start = text.indexOf(spelling, start + spelling.length)) {
        note(spans, spelling, start);
      }
    }
  };
}

/** Rules out a text in which no word's first four characters occur, which most texts are, with no search. */
function createPrefilter(words: readonly string[]): (text: string) => boolean {
  if (words.some(({ length }) => length < 4)) return () => true;
  const hashAt = (text: string, at: number) =>
    (text.charCodeAt(at) << 21) ^
    (text.charCodeAt(at + 1) << 14) ^
    (text.charCodeAt(at + 2) << 7) ^
    text.charCodeAt(at + 3);
  const starts = new Set(words.map((word) => hashAt(word, 0)));
  return (text) => {
    for (let at = 0; at + 4 <= text.length; at++) if (starts.has(hashAt(text, at))) return true;
    return false;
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
