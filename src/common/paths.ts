import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { PawlError } from "./errors.js";

/** The limit of Linux, past which a path names nothing. */
const MOST_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normal. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** An absolute path and the folders above it, nearest first. */
export function selfAndParents(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [path] : [path, ...selfAndParents(parent)];
}

/** Where a write to an absolute path would land. Neither the file nor the target of a link has to exist. */
export function resolveLinks(path: string, linksLeft = MOST_LINKS): string {
  // Most protected paths are missing, and asking first is far cheaper than a thrown error.
  if (existsSync(path)) return realpathSync.native(path);
  if (dirname(path) === path) return path;
  const parent = resolveLinks(dirname(path), linksLeft);
  const name = join(parent, basename(path));
  const target = linksLeft > 0 ? linkTarget(name) : undefined;
  if (target === undefined) return name;
  // Not `resolve`, which would fold a `..` before the link in front of it is followed.
  return resolveLinks(isAbsolute(target) ? target : parent + sep + target, linksLeft - 1);
}

/** Undefined for anything but a symbolic link. */
export function linkTarget(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** For sockets and confined commands. Not TMPDIR, which differs between a service and a shell, and may be too long. */
export function sharedTemporaryFolder(): string {
  return `/tmp/pawl-${process.getuid?.()}`;
}

/** Makes that folder, and returns it. Whoever else could write there could answer for Pawl, or change a command. */
export function makeSharedTemporaryFolder(): string {
  const folder = sharedTemporaryFolder();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (process.getuid && !isPrivateFolder(folder)) {
    throw new PawlError("refused", `${folder} is not a private folder of this user.`, { hint: "Remove it." });
  }
  return folder;
}

/** Whether it is a real folder, not a link, that only this user can enter. */
export function isPrivateFolder(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.isDirectory() === true && found.uid === process.getuid?.() && (found.mode & 0o077) === 0;
}

/** The sticky bit marks a folder that only stands in for a missing path, so that a command can't create that. */
export const PLACEHOLDER_MODE = 0o1755;

export function isPlaceholder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  // A shared folder such as /tmp is sticky too, but anyone may write to it.
  return stats?.isDirectory() === true && (stats.mode & 0o1002) === 0o1000;
}

/** Whether two paths lead to one place, which need not exist. */
export function isSameFile(one: string, other: string): boolean {
  return resolveLinks(resolve(one)) === resolveLinks(resolve(other));
}

/** Reads a leading `~` as a shell does. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, homedir);
}

/** The top of the git work tree that a folder is in. */
export function repositoryOf(folder: string): string | undefined {
  return selfAndParents(folder).find((candidate) => existsSync(join(candidate, ".git")));
}
