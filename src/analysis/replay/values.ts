import { isUtf8 } from "node:buffer";
import { messageOf, PawlError } from "../../common/errors.js";
import { type Json, nestsDeeperThan } from "../../common/json.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";
import { LONGEST_LINE_BYTES, linesOf } from "./lines.js";

const SHAPES =
  'A line is an episode, {"calls": [{"tool": …, "arguments": {…}, "result": …}]}, or messages of OpenAI or Anthropic, ' +
  "or an event of a transcript of Claude Code or Codex.";
const utf8 = new TextDecoder();

export function misfit(why: string, hint = SHAPES): PawlError {
  return new PawlError("invalid_input", `${why}.`, { hint });
}

/** Runs `read`, and names the place in any mistake that it finds. */
export function at<Result>(place: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    throw new PawlError(error.code, `${place}: ${error.message}`, { hint: error.hint });
  }
}

/** The JSON values of a stream, each with the line that it starts on. A value may take one line or many. */
export async function* valuesOf(
  chunks: AsyncIterable<Buffer>,
  name: string,
): AsyncGenerator<{ line: number; value: Json }> {
  const open = new OpenValue();
  let line = 0;
  for await (const { number, bytes } of linesOf(chunks, name)) {
    const text = at(`${name}, line ${number}`, () => decode(bytes));
    if (open.isEmpty) line = number;
    const value = at(`${name}, line ${line}`, () => open.add(text));
    if (value !== undefined) yield { line, value };
  }
  if (!open.isEmpty) at(`${name}, line ${line}`, () => open.close());
}

function decode(bytes: Buffer): string {
  // UTF-16 passes for UTF-8 with a NUL beside each letter.
  if (isUtf8(bytes) && !bytes.includes(0)) return utf8.decode(bytes);
  throw misfit("it is not UTF-8 text", "Save the file as UTF-8.");
}

/** Gathers lines until their brackets are closed. */
class OpenValue {
  #text = "";
  #depth = 0;

  get isEmpty(): boolean {
    return this.#text === "";
  }

  /** Returns the value that this line completes. */
  add(line: string): Json | undefined {
    if (this.isEmpty && !line.trim()) return undefined;
    if (this.isEmpty) {
      try {
        // A whole value on a line is the usual case, and needs no count of brackets.
        return parse(line);
      } catch (error) {
        if (!/^\s*[[{]/.test(line)) throw error;
      }
    }
    this.#text += `${line}\n`;
    if (this.#text.length > LONGEST_LINE_BYTES) {
      const why = `the value that starts here does not end within ${formatMebibytes(LONGEST_LINE_BYTES)}`;
      throw misfit(why, "Put each conversation on a line of its own, as jq -c '.[]' does.");
    }
    this.#depth += depthGained(line);
    return this.#depth > 0 ? undefined : this.close();
  }

  close(): Json {
    const text = this.#text;
    [this.#text, this.#depth] = ["", 0];
    return parse(text);
  }
}

/** A string that is still open at the end of its line is not JSON, so it closes the value, which then fails to parse. */
function depthGained(line: string): number {
  let [depth, isInString] = [0, false];
  for (let index = 0; index < line.length; index++) {
    const character = line[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth++;
    else if (character === "}" || character === "]") depth--;
  }
  return isInString ? -Infinity : depth;
}

function parse(text: string): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw misfit(`it is not JSON (${messageOf(error)})`);
  }
  if (nestsDeeperThan(value, LIMITS.resultDepth)) throw misfit(`it is nested deeper than ${LIMITS.resultDepth} levels`);
  return value;
}
