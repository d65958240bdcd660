import { text } from "node:stream/consumers";
import { messageOf, PawlError } from "../common/errors.js";
import type { Json } from "../common/json.js";
import { formatMebibytes, LIMITS } from "../common/limits.js";

/** Arguments at their limit still fit when they are indented or escaped. */
const MOST_INPUT_BYTES = 4 * LIMITS.argumentBytes;

/** Reads a JSON value from the command line, or from stdin for `-`. */
export async function readJsonArgument(argument: string | undefined): Promise<Json | undefined> {
  if (argument === undefined) return undefined;
  const source = argument === "-" ? await text(upToLimit(process.stdin)) : argument;
  try {
    return JSON.parse(source) as Json;
  } catch (error) {
    // The parser quotes the text, which may hold a secret.
    const place = /position \d+/.exec(messageOf(error))?.[0];
    throw new PawlError("invalid_input", `The arguments are not JSON${place ? `, from ${place} on` : ""}.`, {
      hint: `Put names and texts in double quotes, and the whole in single ones: '{"path": "a.txt"}'`,
    });
  }
}

async function* upToLimit(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    if (bytes > MOST_INPUT_BYTES) {
      const hint = `A call's arguments may be ${formatMebibytes(LIMITS.argumentBytes)} at most.`;
      throw new PawlError("invalid_input", "The input is too large.", { hint });
    }
    yield chunk;
  }
}
