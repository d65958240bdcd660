import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isPlaceholder, PLACEHOLDER_MODE, selfAndParents } from "../../common/paths.js";

/*
 * Linux can only protect a path that exists, so a missing one gets a placeholder while a command could create it. That
 * is an empty folder, which git passes over. Removing it would lift the protection of every command that relies on it,
 * in any process. So each of them keeps an empty folder of its own inside, and only the last one's `rmdir` succeeds.
 */

/** Git fails on a folder by these names, so they get a file that changes nothing. Its users sign in beside it. */
const HARMLESS_TEXTS = new Map([
  ["commondir", ".\n"],
  ["config.worktree", "\n"],
  [".gitconfig", "\n"],
]);
const USER = /^\.pawl-(\d+)-/;
const MOST_TRIES = 5;

/** Makes sure that there is something at `path` until the function that it returns is called. */
export function holdPlace(path: string): () => void {
  const text = HARMLESS_TEXTS.get(basename(path));
  const folder = text === undefined ? path : `${path}.pawl`;
  if (existsSync(path) && !isPlaceholder(folder)) return () => {};

  const own = join(folder, `.pawl-${process.pid}-${randomUUID()}`);
  makeFolders(own);
  if (text !== undefined && !existsSync(path)) writeFileSync(path, text);
  return () => {
    const abandoned = readdirSync(folder).filter((name) => isDead(USER.exec(name)?.[1]));
    for (const user of [own, ...abandoned.map((name) => join(folder, name))]) removeIfEmpty(user);
    if (!isPlaceholder(folder) || !removeIfEmpty(folder)) return;
    if (text !== undefined) rmSync(path, { force: true });
    for (const parent of selfAndParents(folder).slice(1)) if (!isPlaceholder(parent) || !removeIfEmpty(parent)) return;
  };
}

/** Another process's last command may remove a folder between two of these steps. */
function makeFolders(path: string): void {
  for (let tries = 1; ; tries++) {
    try {
      mkdirSync(path, { recursive: true, mode: PLACEHOLDER_MODE });
      return;
    } catch (error) {
      if (tries === MOST_TRIES) throw error;
    }
  }
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}

export function isDead(pid: string | undefined): boolean {
  try {
    return pid !== undefined && !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
