import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { messageOf, PawlError } from "../common/errors.js";

export function refuseUnlessNew(path: string, beside: readonly string[] = []): void {
  const taken = [path, ...beside].find((one) => existsSync(one));
  if (taken) throw new PawlError("refused", `${taken} already exists.`, { hint: "Give another file name." });
  if (path.endsWith(".json")) throw new PawlError("invalid_input", "The starter is YAML.", { hint: "Name it *.yaml." });
}

/** Replaces a file in one move, so that a process that starts meanwhile reads either version whole. */
export async function replaceFile(path: string, text: string, mode?: number): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, text, { mode });
  await rename(draft, path);
}

export function failToWrite(
  path: string,
  cause: unknown,
  hint = "Choose a new file in a folder that you may write to.",
): never {
  throw new PawlError("invalid_input", `Can't write ${path}: ${messageOf(cause)}.`, { hint, cause });
}
