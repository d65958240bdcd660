import { parseJson } from "../common/json.js";
import type { Span } from "./masks.js";
import {
  isOrdinaryWord,
  isPlainWords,
  isSecretNumber,
  isSecretValue,
  type NameJudge,
  type Sensitivity,
} from "./names.js";

/** A `:` or `=` with the name before it, which may be two words, and the quote that closes the name. */
const SEPARATOR = /[:=](?<=((?:[A-Za-z]{1,16} )?[\p{L}\d_.-]{1,64})(\\{0,15}["'])?\]?[ \t]{0,16}.)[=>]?[ \t]{0,64}/gu;
/** A path such as `auth::login`, a URL's scheme, a comparison, or a prompt that ends a string of JSON text. */
const NO_ASSIGNMENT = /::|:\/\/|===? |. ?\\{0,15}"(?:, ?\\{0,15}"|[}\]](?:[,}\]]|$))/y;
const LINE_BREAK = /(?:\r?\n|\\{1,8}n)[ \t]{0,64}/y;
const OPENING_QUOTE = /\\{0,15}["']/y;
const AUTH_SCHEME = /(?:bearer|basic|token|digest) +/iy;
const HEADER_NAME = /(?:authori[sz]ation|cookie)$/i;
const LINE_START = /(?<=(?:^|\n|\\n)[ \t<>-]{0,16})/y;

const ESCAPE = String.raw`\\{1,15}["']|\\{1,8}[nr]`;
const END_OF = {
  query: /[\s&#"'<>\\]/g,
  json: /[\s,}\]"'\\]/g,
  word: new RegExp(String.raw`\s|["'](?!\w)|${ESCAPE}|[;,&](?=\s|$|[\w.-]{1,64}=)`, "g"),
  line: new RegExp(String.raw`[\r\n]|["'](?!\w)|${ESCAPE}|[,;]? [\w-]{1,64}: |[,;](?:[\r\n]|$)`, "g"),
};

/** Finds the values of sensitive names in text: JSON at any depth of escaping, `NAME=value`, headers and URL queries. */
export function findAssignments(text: string, judge: NameJudge, spans: Span[]): void {
  if (!text.includes(":") && !text.includes("=")) return;
  SEPARATOR.lastIndex = 0;
  for (let match = SEPARATOR.exec(text); match; match = SEPARATOR.exec(text)) {
    const [separator, name = "", nameQuote] = match;
    const nameStart = text.lastIndexOf(name, match.index - name.length);
    // In JSON text, the n of a line break looks like the first letter of the name.
    const skip = Number(text[nameStart - 1] === "\\" && /^[nrt]/.test(name) && judge(name.slice(1)) !== "plain");
    const sensitivity = judge(name.slice(skip));
    if (sensitivity === "plain") continue;
    const value = { text, sensitivity, spans };
    if (nameQuote) SEPARATOR.lastIndex = takeMember(value, SEPARATOR.lastIndex, nameQuote);
    else if (!matchAt(NO_ASSIGNMENT, text, match.index)) {
      const ending = endOfBareValue(text, name, nameStart + skip, separator);
      SEPARATOR.lastIndex = takeAssigned(value, SEPARATOR.lastIndex, ending);
    }
  }
}

interface Value {
  readonly text: string;
  readonly sensitivity: Sensitivity;
  readonly spans: Span[];
}

function endOfBareValue(text: string, name: string, nameStart: number, separator: string): RegExp {
  if (separator.startsWith("=") && /[?&]/.test(text.charAt(nameStart - 1))) return END_OF.query;
  LINE_START.lastIndex = nameStart;
  const isHeader = separator.startsWith(":") && (HEADER_NAME.test(name) || LINE_START.test(text));
  return isHeader ? END_OF.line : END_OF.word;
}

/** Like each function below, it notes the secrets in the value at `start` and returns where that value ends. */
function takeAssigned(value: Value, start: number, ending: RegExp): number {
  const quote = matchAt(OPENING_QUOTE, value.text, start);
  if (quote) return takeQuoted(value, start, quote);
  return takeBare(value, start + matchAt(AUTH_SCHEME, value.text, start).length, ending);
}

function takeMember(value: Value, afterSeparator: number, nameQuote: string): number {
  const start = afterSeparator + matchAt(LINE_BREAK, value.text, afterSeparator).length;
  const quote = matchAt(OPENING_QUOTE, value.text, start);
  if (quote) return takeQuoted(value, start, quote);
  const isNested = /[[{]/.test(value.text.charAt(start));
  return isNested ? takeNested(value, start, nameQuote) : takeBare(value, start, END_OF.json, nameQuote);
}

function takeBare({ text, sensitivity, spans }: Value, start: number, ending: RegExp, quote?: string): number {
  ending.lastIndex = start;
  const written = text.slice(start, ending.exec(text)?.index).trimEnd();
  const end = start + written.length;
  const isNumber = /^-?\d+$/.test(written);
  const isSecret = isNumber ? isSecretNumber(written, sensitivity) : sensitivity === "secret" && written !== "";
  if (isSecret && !isOrdinaryWord(written)) {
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

function matchAt(sticky: RegExp, text: string, index: number): string {
  sticky.lastIndex = index;
  return sticky.exec(text)?.[0] ?? "";
}
