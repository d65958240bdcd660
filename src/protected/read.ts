import { readdirSync, readFileSync, statSync } from "node:fs";

/** Empty for whatever is not a readable file. A named pipe is not opened, since that would wait for ever. */
export function textOf(path: string): string {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

/** Empty for whatever is not a readable folder. */
export function namesIn(path: string): string[] {
  try {
    return readdirSync(path);
  } catch {
    return [];
  }
}
