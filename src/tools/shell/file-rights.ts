import { existsSync, lstatSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join, relative, resolve } from "node:path";
import { expandHome, isInside, linkTarget, resolveLinks, selfAndParents } from "../../common/paths.js";
import type { ShellServer } from "../../workflow/model.js";
import { holdPlace } from "./placeholders.js";
import type { Confinement } from "./sandbox.js";

export type FileRights = Pick<Confinement, "writable" | "readOnly" | "hidden">;

/** Takes a step that is to be undone when the command has ended. The steps are undone side by side. */
export type Defer = (undo: () => unknown) => void;

/**
 * Works out what a command may do to files, as real paths, and readies the disk for that. It throws where the sandbox
 * could not keep a path protected.
 */
export function prepareFiles(
  server: ShellServer,
  write: readonly string[],
  guarded: Omit<FileRights, "writable">,
  defer: Defer,
): FileRights {
  const hidden = guarded.hidden.map((path) => resolveLinks(path));
  const wanted = [
    // A package manager may have made `node_modules` a link, so only the last name of a scratch path can't be one.
    ...server.scratch.map((path) => ({ path: withoutLinks(path, dirname(path)), isFile: false })),
    ...write.map((written) => ({
      path: withoutLinks(resolve(server.cwd, expandHome(written)), server.cwd),
      isFile: extname(written) !== "" && !written.endsWith("/"),
    })),
  ];
  const readOnly = wanted.length > 0 ? guarded.readOnly.map((path) => resolveLinks(path)) : [];
  const open = wanted.filter(({ path }) => ![...hidden, ...readOnly].some((closed) => isInside(path, closed)));
  const writable = open.map(({ path }) => path);
  const isWritable = (path: string) => writable.some((folder) => isInside(path, folder));

  if (writable.length > 0) refuseReplaceableLinks(guarded.readOnly, isWritable);
  for (const { path, isFile } of open) if (!existsSync(path)) create(path, isFile, defer);
  const atRisk = [...new Set(readOnly.filter(isWritable))];
  const outermost = atRisk.filter((path) => !atRisk.some((other) => other !== path && isInside(path, other)));
  if (process.platform === "darwin") return { writable, readOnly: [...outermost, ...hidden], hidden };

  const kept = outermost.map(fileInTheWay);
  for (const path of kept) defer(holdPlace(path));
  // Most hidden paths are missing. The runtime passes over those too, but at the cost of several errors each.
  return { writable, readOnly: kept, hidden: hidden.filter((path) => !isMissing(path)) };
}

/** The real path. An earlier command could have put a link on the way from `trusted`, to widen this one's rights. */
function withoutLinks(path: string, trusted: string): string {
  const base = isInside(path, trusted) ? trusted : dirname(path);
  const real = resolveLinks(path);
  if (real === join(resolveLinks(base), relative(base, path))) return real;
  throw new Error(`${path} is to be writable, but a symbolic link leads it to ${real}. Name that path if it is meant.`);
}

/** No mount can hold a link in place, so a command that may write to its folder could point it elsewhere. */
function refuseReplaceableLinks(paths: readonly string[], isWritable: (path: string) => boolean): void {
  const steps = new Set(paths.flatMap(selfAndParents));
  // A set's loop also visits what is added during it.
  for (const step of steps) {
    const target = linkTarget(step);
    if (target === undefined) continue;
    const folder = resolveLinks(dirname(step));
    if (isWritable(folder)) {
      throw new Error(
        `${step} must not change, but it is a symbolic link in a folder that this command may write to. ` +
          `Put the real ${basename(step)} there, or give the command a narrower write.`,
      );
    }
    for (const next of selfAndParents(resolve(folder, target))) steps.add(next);
  }
}

/** False for a path that only can't be looked at, which the sandbox still has to cover. */
function isMissing(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}

/** A file that stands where a folder of `path` would be must stay, or a command could put that folder there. */
function fileInTheWay(path: string): string {
  const nearest = selfAndParents(path).find(existsSync) ?? path;
  return statSync(nearest).isDirectory() ? path : nearest;
}

function create(path: string, isFile: boolean, defer: Defer): void {
  mkdirSync(isFile ? dirname(path) : path, { recursive: true });
  if (!isFile) return;
  writeFileSync(path, "", { flag: "a" });
  defer(() => statSync(path).size === 0 && rmSync(path));
}
