import { matchAt, takeSpan, type Value } from "./values.js";

// Lines end in a line break, or in its escape where the YAML is itself within JSON text.

const KEY_INDENT = /(?<=(?:^|\n|\\n|")([ \t-]{0,64})["']?)/y;
const BLOCK_HEADER = /[|>][1-9+-]{0,2}[ \t]{0,64}(?:#[^\n\\]{0,256})?(?=\r?\n|\\{1,8}[rn])/y;
const LINE_BREAK = /\r?\n|(?:\\{1,8}r)?\\{1,8}n/y;
const REAL_LINE = /([ \t]*)([^\r\n]*)/y;
/** In JSON text, a quote that is not escaped ends the last line. */
const ESCAPED_LINE = /([ \t]*)([^\\"\n]*(?:\\{1,15}[^\\rn][^\\"\n]*){0,4096})/y;
/** One word, perhaps quoted or an item. More words would be a nested mapping, prose, or a statement of Python. */
const LONE_SCALAR =
  /^(?:- )?(?:\\{0,15}["'](.+?)\\{0,15}["']|(?!pass$|return$|break$|continue$|raise$)([^\s"'#[{(]*[^\s"':#[{(]))$/d;

/**
 * Takes a YAML value that stands on the lines below its key: a block after `|` or `>`, or lone words. Returns where it
 * ends, or undefined when there is none.
 */
export function takeIndented(value: Value, nameStart: number, start: number): number | undefined {
  const { text } = value;
  const header = matchAt(BLOCK_HEADER, text, start);
  KEY_INDENT.lastIndex = nameStart;
  const keyIndent = KEY_INDENT.exec(text)?.[1]?.length ?? (header ? 0 : Infinity);
  let end: number | undefined;
  for (const { indent, from, line } of linesAfter(text, start + header.length)) {
    if (line === "") continue;
    if (indent < keyIndent + (line.startsWith("- ") && !header ? 0 : 1)) break;
    const scalar = header ? [0, line.length] : LONE_SCALAR.exec(line)?.indices?.findLast(Boolean);
    if (!scalar) break;
    const [first = 0, last = 0] = scalar;
    takeSpan(value, from + first, from + last);
    end = from + last;
  }
  return end ?? (header ? start + header.length : undefined);
}

function* linesAfter(text: string, start: number): Generator<{ indent: number; from: number; line: string }> {
  for (let position = start; ; ) {
    const lineBreak = matchAt(LINE_BREAK, text, position);
    if (!lineBreak) return;
    const pattern = lineBreak.startsWith("\\") ? ESCAPED_LINE : REAL_LINE;
    pattern.lastIndex = position + lineBreak.length;
    const [, space = "", line = ""] = pattern.exec(text) ?? [];
    position = pattern.lastIndex;
    yield { indent: space.length, from: position - line.length, line: line.trimEnd() };
  }
}
