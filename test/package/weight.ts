import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

/**
 * What `npm install` put in `project`, which had no other package, and fetched into npm's `cache`. The
 * download is the packages' archives, and so leaves out npm's metadata and SQLite's compiled addon.
 */
export function weigh(project, cache) {
  const { packages } = JSON.parse(readFileSync(join(project, "node_modules/.package-lock.json"), "utf8"));
  const archives = new Set(Object.values(packages).map(({ integrity }) => archiveIn(cache, integrity)));
  const files = readdirSync(join(project, "node_modules"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return [
    `${Object.keys(packages).length} packages`,
    `${megabytes(sizeOf([...archives]))} to download`,
    `${megabytes(sizeOf(files))} in ${files.length} files`,
  ].join(", ");
}

/** npm's cache files an archive under its hash. */
function archiveIn(cache, integrity) {
  const [algorithm, base64] = integrity.split("-");
  const hex = Buffer.from(base64, "base64").toString("hex");
  return join(cache, "_cacache/content-v2", algorithm, hex.slice(0, 2), hex.slice(2, 4), hex.slice(4));
}

/** A file with several hard links counts once. */
function sizeOf(paths) {
  const sizes = new Map(paths.map((path) => statSync(path)).map(({ ino, size }) => [ino, size]));
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}
