import { takeIndented } from "./indented.js";
import type { Span } from "./masks.js";
import type { NameJudge } from "./names.js";
import { END_OF, matchAt, takeAssigned, takeMember } from "./values.js";

/** A `:` or `=` with the name before it, which may be two words, and the quote that closes the name. */
const SEPARATOR = /[:=](?<=((?:[A-Za-z]{1,16} )?[\p{L}\d_.-]{1,64})(\\{0,15}["'])?\]?[ \t]{0,16}.)[=>]?[ \t]{0,64}/gu;
/** A path such as `auth::login`, a URL's scheme, a comparison, or a prompt that ends a string of JSON text. */
const NO_ASSIGNMENT = /::|:\/\/|===? |. ?\\{0,15}"(?:, ?\\{0,15}"|[}\]](?:[,}\]]|$))/y;
/** The type in `password: str = "…"`, and a YAML tag. */
const TYPE = /(?:&?str|[Ss]tring|SecretStr) ?= ?(?=\\{0,15}["'])|!!(?:str|binary) /y;
const HEADER_NAME = /(?:authori[sz]ation|cookie)$/i;
const LINE_START = /(?<=(?:^|\n|\\n)[ \t<>-]{0,16})/y;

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
    const indented = separator.startsWith(":") && takeIndented(value, nameStart + skip, SEPARATOR.lastIndex);
    if (indented) SEPARATOR.lastIndex = indented;
    else if (nameQuote) SEPARATOR.lastIndex = takeMember(value, SEPARATOR.lastIndex, nameQuote);
    else if (!matchAt(NO_ASSIGNMENT, text, match.index)) {
      const ending = endOfBareValue(text, name, nameStart + skip, separator);
      SEPARATOR.lastIndex = takeAssigned(
        value,
        SEPARATOR.lastIndex + matchAt(TYPE, text, SEPARATOR.lastIndex).length,
        ending,
      );
    }
  }
}

function endOfBareValue(text: string, name: string, nameStart: number, separator: string): RegExp {
  if (separator.startsWith("=") && /[?&]/.test(text.charAt(nameStart - 1))) return END_OF.query;
  LINE_START.lastIndex = nameStart;
  const isHeader = separator.startsWith(":") && (HEADER_NAME.test(name) || LINE_START.test(text));
  return isHeader ? END_OF.line : END_OF.word;
}
