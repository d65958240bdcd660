import { messageOf, PawlError } from "../../common/errors.js";
import { formatMebibytes } from "../../common/limits.js";

export const LONGEST_LINE_BYTES = 64 * 1024 * 1024;
const LINE_FEED = 0x0a;

export interface Line {
  /** From 1. */
  readonly number: number;
  readonly bytes: Buffer;
}

/** The lines of a stream. Unlike `readline`, it gives up on an endless one before memory does. */
export async function* linesOf(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<Line> {
  let [number, size] = [1, 0];
  let parts: Buffer[] = [];
  const add = (part: Buffer) => {
    parts.push(part);
    size += part.length;
    if (size <= LONGEST_LINE_BYTES) return;
    const message = `${name}, line ${number}: it is longer than ${formatMebibytes(LONGEST_LINE_BYTES)}.`;
    throw new PawlError("invalid_input", message, { hint: "Put each episode or conversation on a line of its own." });
  };

  try {
    for await (const chunk of chunks) {
      let start = 0;
      for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
        add(chunk.subarray(start, end));
        yield { number, bytes: Buffer.concat(parts) };
        [number, size, parts, start] = [number + 1, 0, [], end + 1];
      }
      add(chunk.subarray(start));
    }
  } catch (error) {
    if (error instanceof PawlError) throw error;
    const hint = "Name a file of JSON or JSON Lines.";
    throw new PawlError("invalid_input", `Can't read ${name}: ${messageOf(error)}.`, { hint, cause: error });
  }
  yield { number, bytes: Buffer.concat(parts) };
}
