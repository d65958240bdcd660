import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { isPlaceholder, PLACEHOLDER_MODE, selfAndParents } from "../../common/paths.js";
import { isRunning } from "../../common/processes.js";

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
export function holdPlace(path: string): () => Promise<void> {
  const text = HARMLESS_TEXTS.get(basename(path));
  const folder = text === undefined ? path : `${path}.pawl`;
  // Asked twice, since another command's placeholder may come or go in between.
  if (!isPlaceholder(folder) && existsSync(path) && !isPlaceholder(folder)) return async () => {};

  const own = join(folder, `.pawl-${process.pid}-${randomUUID()}`);
  makeFolders(own);
  if (text !== undefined && !existsSync(path)) writeFileSync(path, text);
  return async () => {
    const abandoned = readdirSync(folder).filter((name) => isAbandoned(name, USER));
    for (const user of [own, ...abandoned.map((name) => join(folder, name))]) await removeIfEmpty(user);
    if (text !== undefined) return removeWithFile(folder, path);
    for (const made of selfAndParents(folder)) if (!isPlaceholder(made) || !(await removeIfEmpty(made))) return;
  };
}

/** With no pause in between, in which the next command would take the file for a real one. */
function removeWithFile(folder: string, file: string): void {
  if (readdirSync(folder).length > 0) return;
  rmdirSync(folder);
  rmSync(file, { force: true });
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

function removeIfEmpty(folder: string): Promise<boolean> {
  return rmdir(folder).then(
    () => true,
    () => false,
  );
}

/** Whether a folder's name gives, in the group of `pattern`, the id of a process that has ended. */
export function isAbandoned(name: string, pattern: RegExp): boolean {
  const pid = pattern.exec(name)?.[1];
  return pid !== undefined && !isRunning(Number(pid));
}
