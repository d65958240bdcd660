import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { messageOf, PawlError } from "../../common/errors.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";

const CAUSES: Record<string, { reason: string; hint: string }> = {
  ENOENT: { reason: "there is no such file", hint: "Check the path. In a client's config, make it absolute." },
  EISDIR: { reason: "it is a folder", hint: "Name the YAML or JSON file inside it." },
  EACCES: { reason: "permission is denied", hint: "Let this user read the file." },
  ERR_ENCODING_INVALID_ENCODED_DATA: { reason: "it is not UTF-8 text", hint: "Save it as UTF-8." },
};

/** Reads no more than the limit, so that a huge file or an endless pipe is refused at once. */
export async function readText(path: string, mostBytes: number = LIMITS.workflowBytes): Promise<string> {
  try {
    const bytes = await buffer(createReadStream(path, { end: mostBytes }));
    if (bytes.length <= mostBytes) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ""];
    const message = `Can't read ${path}: ${cause?.reason ?? messageOf(error)}.`;
    throw new PawlError("invalid_input", message, { hint: cause?.hint, cause: error });
  }
  throw new PawlError("invalid_input", `${path} is larger than ${formatMebibytes(mostBytes)}.`, {
    hint: "Check that this is the right file. Bulky data belongs behind a tool.",
  });
}
