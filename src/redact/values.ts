import { parseJson } from "../common/json.js";
import type { Span } from "./masks.js";
import { isOrdinaryWord, isPlainWords, isSecretNumber, isSecretValue, type Sensitivity } from "./names.js";

const LINE_BREAK = /(?:\r?\n|\\{1,8}n)[ \t]{0,64}/y;
const OPENING_QUOTE = /\\{0,15}["']/y;
const TRIPLE_QUOTE = /(\\{0,15}["'])\1\1/y;
const AUTH_SCHEME = /(?:bearer|basic|token|digest) +/iy;

/** As in `token = await signIn()` and `Password: must be longer`. */
const STARTS_CODE_OR_PROSE = /^(?:(?:await|new|yield) [A-Za-z]|(?:must|should) (?:be|have|contain|not) )/;

const ESCAPE = String.raw`\\{1,15}["']|\\{1,8}[nr]`;
export const END_OF = {
  query: /[\s&#"'<>\\]/g,
  json: /[\s,}\]"'\\]/g,
  word: new RegExp(String.raw`\s|["'](?!\w)|${ESCAPE}|[;,&](?=\s|$|["'](?!\w)|${ESCAPE}|[\w.-]{1,64}=)`, "g"),
  line: new RegExp(String.raw`[\r\n]|["'](?!\w)|${ESCAPE}|[,;]? [\w-]{1,64}: |[,;](?:[\r\n]|$)`, "g"),
};

/** A text in which a sensitive name was found, and where to note its secrets. */
export interface Value {
  readonly text: string;
  readonly sensitivity: Sensitivity;
  readonly spans: Span[];
}

/** Like each function below, it notes the secrets in the value at `start` and returns where that value ends. */
export function takeAssigned(value: Value, start: number, ending: RegExp): number {
  const triple = matchAt(TRIPLE_QUOTE, value.text, start);
  if (triple) return takeUpTo(value, start + triple.length, triple);
  const quote = matchAt(OPENING_QUOTE, value.text, start);
  if (quote) return takeQuoted(value, start, quote);
  return takeBare(value, start + matchAt(AUTH_SCHEME, value.text, start).length, ending);
}

export function takeMember(value: Value, afterSeparator: number, nameQuote: string): number {
  const start = afterSeparator + matchAt(LINE_BREAK, value.text, afterSeparator).length;
  const quote = matchAt(OPENING_QUOTE, value.text, start);
  if (quote) return takeQuoted(value, start, quote);
  const isNested = /[[{]/.test(value.text.charAt(start));
  return isNested ? takeNested(value, start, nameQuote) : takeBare(value, start, END_OF.json, nameQuote);
}

/** Takes all that comes before `closing`, without the space around it. */
export function takeUpTo(value: Value, start: number, closing: string): number {
  const found = value.text.indexOf(closing, start);
  const end = found < 0 ? value.text.length : found;
  takeSpan(value, start, end);
  return Math.min(end + closing.length, value.text.length);
}

export function takeSpan({ text, sensitivity, spans }: Value, from: number, to: number): void {
  const part = text.slice(from, to);
  const secret = { kind: "secret", text: part.trim() };
  if (!isSecretValue(secret.text, sensitivity) || isOrdinaryWord(secret.text)) return;
  const start = to - part.trimStart().length;
  spans.push({ start, end: start + secret.text.length, secret, learn: true });
}

function takeBare({ text, sensitivity, spans }: Value, start: number, ending: RegExp, quote?: string): number {
  ending.lastIndex = start;
  const written = text.slice(start, ending.exec(text)?.index).trimEnd();
  const end = start + written.length;
  const isNumber = /^-?\d+$/.test(written);
  const isSecret = isNumber
    ? isSecretNumber(written, sensitivity)
    : sensitivity === "secret" && isSecretValue(written, sensitivity);
  if (isSecret && !isOrdinaryWord(written) && !STARTS_CODE_OR_PROSE.test(text.slice(start, start + 24))) {
    const secret = { kind: "secret", text: ending === END_OF.query ? decodeQuery(written) : written };
    spans.push({ start, end, secret, learn: true, quote: isNumber ? quote : undefined });
  }
  return end;
}

function takeQuoted({ text, sensitivity, spans }: Value, opening: number, quote: string, nested = false): number {
  const start = opening + quote.length;
  const end = closingQuote(text, start, quote);
  const after = text.startsWith(quote, end) ? end + quote.length : end;
  const secret = { kind: "secret", text: unescapeJson(text.slice(start, end), quote) };
  const isKey = nested && /^\s*:/.test(text.slice(after, after + 16));
  if (!isKey && isSecretValue(secret.text, sensitivity)) {
    spans.push({ start, end, secret, learn: !(nested && isPlainWords(secret.text)) });
  }
  return after;
}

/** Takes every value within an object or a list. */
function takeNested(value: Value, start: number, quote: string): number {
  const part = /[[\]{}]|\\{0,15}["']|-?\d+/g;
  let depth = 0;
  part.lastIndex = start;
  for (let match = part.exec(value.text); match; match = part.exec(value.text)) {
    const [token] = match;
    if (/["']$/.test(token)) part.lastIndex = takeQuoted(value, match.index, token, true);
    else if (/\d/.test(token)) part.lastIndex = takeBare(value, match.index, END_OF.json, quote);
    else depth += "[{".includes(token) ? 1 : -1;
    if (depth === 0) return part.lastIndex;
  }
  return value.text.length;
}

/** Each level of escaping doubles the backslashes, so their count tells at which level a quote stands. */
function closingQuote(text: string, start: number, quote: string): number {
  const level = quote.length - 1;
  let backslashes = 0;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === "\n") return index;
    const own = backslashes % (2 * quote.length);
    if (character === quote[level] && own <= level) return index - own;
    backslashes = character === "\\" ? backslashes + 1 : 0;
  }
  return text.length;
}

function unescapeJson(written: string, quote: string): string {
  let text = written;
  for (let width = quote.length; width >= 1 && text.includes("\\"); width >>= 1) {
    text = (parseJson(`"${text}"`) as string | undefined) ?? text;
  }
  return text;
}

function decodeQuery(written: string): string {
  return new URLSearchParams(`value=${written}`).get("value") ?? written;
}

export function matchAt(sticky: RegExp, text: string, index: number): string {
  sticky.lastIndex = index;
  return sticky.exec(text)?.[0] ?? "";
}
