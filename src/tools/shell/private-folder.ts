import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { makeSharedTemporaryFolder, sharedTemporaryFolder } from "../../common/paths.js";
import { isAbandoned } from "./placeholders.js";

const OWNER = /^shell-(\d+)-/;

/** A new folder, inside the one that is hidden from every command. */
export function makePrivateFolder(): string {
  return mkdtempSync(join(realpathSync(makeSharedTemporaryFolder()), `shell-${process.pid}-`));
}

/** Removes what processes that were killed have left behind. */
export async function removeAbandonedFolders(): Promise<void> {
  const shared = sharedTemporaryFolder();
  const abandoned = readdirSync(shared).filter((name) => isAbandoned(name, OWNER));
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
