import { execFileSync } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { sharedTemporaryFolder } from "../../common/paths.js";
import { isDead } from "./placeholders.js";

const OWNER = /^shell-(\d+)-/;

/** A new folder, inside the one that is hidden from every command. */
export function makePrivateFolder(): string {
  const shared = sharedTemporaryFolder();
  mkdirSync(shared, { recursive: true, mode: 0o700 });
  const stats = lstatSync(shared);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    throw new Error(`${shared} must be a folder that only you can use. Remove it, and Pawl makes it anew.`);
  }
  return mkdtempSync(join(realpathSync(shared), `shell-${process.pid}-`));
}

/** Removes what processes that were killed have left behind. */
export async function removeAbandonedFolders(): Promise<void> {
  const shared = sharedTemporaryFolder();
  const abandoned = readdirSync(shared).filter((name) => isDead(OWNER.exec(name)?.[1]));
  await Promise.all(abandoned.map((name) => removeFolder(join(shared, name))));
}

export async function removeFolder(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true });
  await remove().catch(() => {
    // Go, for one, makes the folders of its cache read-only.
    execFileSync("/bin/chmod", ["-R", "u+rwx", folder], { stdio: "ignore" });
    return remove();
  });
}
