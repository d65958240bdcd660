import type { Span } from "./masks.js";
import type { NameJudge } from "./names.js";
import { isLoginOption, isOptionValue, isSecretOption, SHORT_OPTIONS } from "./options.js";
import { END_OF, matchAt, takeAssigned, takeSpan, takeUpTo, type Value } from "./values.js";

/** A way to name a value without `:` or `=` between the two. */
interface Form {
  /** Ends where the value begins. Every repetition in it is bounded, which keeps the search linear. */
  readonly opening: RegExp;
  /** Notes the value if it is a secret, and then returns where it ends. */
  readonly take: (value: Value, start: number, name: string, judge: NameJudge) => number | undefined;
}

const QUOTE = String.raw`\\{0,15}["']`;
const GAP = String.raw`(?:\s|\\{1,8}[nrt]){0,64}`;
const NAME = String.raw`[\w.-]{1,64}`;
/** Between two words of a command: in a shell's line, in a list as JSON or code has it, or in a YAML list. */
const NEXT_WORD = String.raw`(?:(?:${QUOTE})?(?:\r?\n|\\{1,8}n) {0,64}- |${QUOTE},${GAP}(?=${QUOTE})|[ \t]{1,64}(?:\\{1,2}(?:\r?\n|\\n)[ \t]{0,64})?)`;
const WORD = new RegExp(String.raw`(?:${QUOTE})?([^\s"'\\]{0,256}(?:\\[^\s"'\\nr][^\s"'\\]{0,256})?)`, "y");
const STARTS_QUOTED = new RegExp(QUOTE, "y");
/** What follows an option that prose only speaks of. */
const PROSE =
  /^(?:a|an|and|are|arguments?|as|at|but|by|can|flags?|for|from|has|if|in|instead|is|it|may|must|of|on|options?|or|parameters?|should|so|switch|takes|that|the|then|to|value|was|when|which|will|with|without)[.,:;)]?$/i;
/** Names that prose and parsers don't put before other words in quotes, as they do `token` and `secret`. */
const STRONG_NAME = /[Pp]ass(?:word|wd|phrase)$|[A-Za-z]_[A-Za-z]|[a-z](?:Key|Token|Secret)$|^[A-Z]{5,}$/;
const LOOKS_RANDOM = /^(?!(?:sha|base|utf|argon|pbkdf|aes|rsa|oauth)-?\d)(?=.*\d)(?=.*[a-z])[^(<[{$].{5,}$/i;

const form = (opening: string, take: Form["take"], flags = ""): Form => ({
  opening: new RegExp(opening, `g${flags}`),
  take,
});

const FORMS: readonly Form[] = [
  // --password X, and -u bob:X
  form(String.raw`(?<=^|[\s"'\x60([]|\\n)(--?[A-Za-z][\w.-]{0,63})(?:${NEXT_WORD}|(?<=-user)=)`, takeOption),
  form(String.raw`\bcurl\b[^\n|;&]{0,256}? (-u)(?=[^\s-])`, takeOption),
  ...SHORT_OPTIONS.map(({ command, option, gap }) =>
    form(String.raw`\b(?:${command}) (?:[^\n|;&]{0,256}? )??${option}${gap}(?=\S)`, (value, start, _, judge) =>
      isOptionValue(wordAt(value, start), judge) ? takeWord(value, start) : undefined,
    ),
  ),
  // <password>X</password>, and <property name="password">X</property>
  form(String.raw`<(?:\w{1,32}:)?(${NAME})(?:\s[^<>]{0,256})?(?<!/)>`, ifSensitive(takeContent)),
  form(String.raw`\s(?:name|key)=${QUOTE}(${NAME})${QUOTE}>`, ifSensitive(takeContent)),
  form(String.raw`\stype=${QUOTE}password${QUOTE}[^<>]{0,256}?\svalue=`, takeWord),
  // A name that is itself a value, beside the secret: in XML's elements, or in its attributes, YAML or JSON.
  form(String.raw`<(?:name|key)>(${NAME})<\\?/\w{3,4}>${GAP}<(?:value|string)>`, ifSensitive(takeContent)),
  form(
    `(?:name|key)(?:${QUOTE})? ?[:=] ?(?:${QUOTE})?(${NAME})(?:${QUOTE})?,?${GAP}(?:${QUOTE})?value(?:${QUOTE})? ?[:=] ?`,
    ifSensitive((value, start) => takeAssigned(value, start, END_OF.line)),
    "i",
  ),
  // define('DB_PASSWORD', 'X')
  form(
    String.raw`\((?<=(?:define|set|put|add|env|header|config)\w{0,32} ?\()${GAP}${QUOTE}(${NAME})${QUOTE} ?,${GAP}(?=${QUOTE})`,
    ifSensitive(takeWord),
    "i",
  ),
  // PASSWORD 'X', setPassword("X"), IDENTIFIED BY 'X', and `password hunter2` in a file of settings
  form(
    String.raw`(?:pass(?:word|wd|phrase)|secret|token|key)(?<=(${NAME}))(?: is)?(?:[ \t]{1,16}(?:[EN](?='))?|\()`,
    takeAfterKeyword,
    "i",
  ),
  form(String.raw`\bPASSWORD${GAP}(?=\\{0,15}')(?<=\s|\\n)`, takeWord),
  form(String.raw`\bpassword[ \t]{1,16}(\$\w{0,32}\$)`, takeUpTo, "i"),
  form(
    String.raw`(?:identified (?:with \S{1,64} )?by|password for \S{1,128} ?=)[ \t]{0,16}(?=${QUOTE})|(?<=\buser \S{1,64} )identified by (?!password\b)`,
    takeWord,
    "i",
  ),
];

/** Most texts have none of what the forms begin with. */
const HINT = /(?<![a-z\d])-[a-z]|[<(]|pass|secret|token|key|value|identified/i;

/** Finds the secrets that are named by an option, a tag, a keyword or the value beside them. */
export function findNamed(text: string, judge: NameJudge, spans: Span[]): void {
  if (!HINT.test(text)) return;
  const value: Value = { text, sensitivity: "secret", spans };
  for (const { opening, take } of FORMS) {
    opening.lastIndex = 0;
    for (let match = opening.exec(text); match; match = opening.exec(text)) {
      opening.lastIndex = take(value, opening.lastIndex, match[1] ?? "", judge) ?? opening.lastIndex;
    }
  }
}

function ifSensitive(take: (value: Value, start: number) => number | undefined): Form["take"] {
  return (value, start, name, judge) => (judge(name) === "secret" ? take(value, start) : undefined);
}

function takeOption(value: Value, start: number, option: string, judge: NameJudge): number | undefined {
  const word = wordAt(value, start);
  if (!isLoginOption(option, word)) {
    // A help text sets an option's description apart by several spaces.
    const isDescription = /^ {2}[A-Za-z][a-z]* /.test(value.text.slice(start - 2, start + word.length + 1));
    return word && !PROSE.test(word) && !isDescription && isSecretOption(option, word, judge)
      ? takeWord(value, start)
      : undefined;
  }
  const quote = matchAt(STARTS_QUOTED, value.text, start);
  const password = start + quote.length + word.indexOf(":") + 1;
  return quote ? takeUpTo(value, password, quote) : takeWord(value, password);
}

function takeAfterKeyword(value: Value, start: number, name: string, judge: NameJudge): number | undefined {
  if (name.startsWith("-") || !STRONG_NAME.test(name) || judge(name) !== "secret") return undefined;
  const word = wordAt(value, start);
  const isQuoted = matchAt(STARTS_QUOTED, value.text, start) !== "";
  const isCall = value.text[start - 1] === "(";
  // What other functions are given is the name of a secret, or a prompt.
  if (isCall && !/^(?:\w+\.)*(?:set|with)|^PASSWORD$/.test(name)) return undefined;
  // A quote before a space or punctuation closes a string, as in `"Your password " + x`.
  const isSecret = isQuoted ? /^[^,;:.)\]}+]/.test(word) : !isCall && LOOKS_RANDOM.test(word);
  return isSecret ? takeWord(value, start) : undefined;
}

/** Without a closing tag, `<password>` is a placeholder. */
function takeContent(value: Value, start: number): number {
  const { text } = value;
  const next = text.indexOf("<", start);
  if (text.startsWith("<![CDATA[", next)) return takeUpTo(value, next + "<![CDATA[".length, "]]>");
  if (next < 0) return text.length;
  if (/^<\\?\//.test(text.slice(next, next + 3))) takeSpan(value, start, next);
  return next;
}

function takeWord(value: Value, start: number): number {
  return takeAssigned(value, start, END_OF.word);
}

/** The start of the value, without its quote. */
function wordAt({ text }: Value, start: number): string {
  WORD.lastIndex = start;
  return WORD.exec(text)?.[1] ?? "";
}
