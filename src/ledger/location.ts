import { homedir } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import { PawlError } from "../common/errors.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where pawl keeps its files: `PAWL_HOME`, else the user's data folder. */
export function dataFolder(env: Environment = process.env): string {
  return env.PAWL_HOME ? absolute(env.PAWL_HOME) : envPaths("pawl", { suffix: "" }).data;
}

/** The absolute path or the URL of the ledger. A URL keeps its password, so show `Ledger.location` instead. */
export function resolveLocation(location?: string, env: Environment = process.env): string {
  const chosen = location || env.PAWL_LEDGER || join(dataFolder(env), "ledger.db");
  if (isPostgresUrl(chosen)) return chosen;
  const scheme = /^([a-z][a-z\d+]+):\/\//i.exec(chosen)?.[1];
  if (scheme === undefined) return absolute(chosen);
  throw new PawlError("invalid_input", `A ledger cannot be kept at a ${scheme}:// address.`, {
    hint: "Give the path of a file, or a postgres:// URL.",
  });
}

export function isPostgresUrl(location: string): boolean {
  return /^postgres(?:ql)?:\/\//i.test(location);
}

/** An MCP client's config passes through no shell, so a leading ~ arrives as it was typed. */
function absolute(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));
}
