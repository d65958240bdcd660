import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { closure } from "../common/collections.js";
import { isInside, resolveLinks, selfAndParents, sharedTemporaryFolder } from "../common/paths.js";
import { dataFolder, isPostgresUrl, resolveLocation } from "../ledger/location.js";
import { namesIn, textOf } from "./read.js";

/** The packages whose files Pawl uses where they are installed. The rest are bundled. */
const UNBUNDLED = ["better-sqlite3", "re2js", "tsx", "@anthropic-ai/sandbox-runtime"];
const DATA_FILE = /^(ledger\.db|daemon-[\da-f]{12}|postgres-[\da-f]{12}\.key)/;

let program: string[] | undefined;

/** Node, Pawl's code and the packages that it loads, which may be in the project's own `node_modules`. */
export function ownProgram(): string[] {
  if (program) return program;
  const here = dirname(fileURLToPath(import.meta.url));
  const root = selfAndParents(here).find((folder) => existsSync(join(folder, "package.json"))) ?? here;
  const own = ["dist", "package.json", "node_modules"].map((name) => join(root, name));
  const packages = closure(
    UNBUNDLED.flatMap((name) => findPackage(name, root)),
    dependenciesOf,
  );
  const ownModules = resolveLinks(join(root, "node_modules"));
  program = [process.execPath, ...own, ...[...packages].filter((folder) => !isInside(folder, ownModules))];
  return program;
}

function dependenciesOf(folder: string): string[] {
  const { dependencies, optionalDependencies } = JSON.parse(textOf(join(folder, "package.json")) || "{}");
  return Object.keys({ ...dependencies, ...optionalDependencies }).flatMap((name) => findPackage(name, folder));
}

function findPackage(name: string, from: string): string[] {
  const found = selfAndParents(from)
    .map((folder) => join(folder, "node_modules", name))
    .find(existsSync);
  return found ? [resolveLinks(found)] : [];
}

/** The ledger, its key and the daemons' sockets. */
export function ownData(cwd: string, ledger: string | undefined): string[] {
  const home = dataFolder();
  const location = resolveLocation(ledger);
  // Hiding a folder that holds the project would hide the project.
  const inHome = isInside(resolveLinks(cwd), resolveLinks(home))
    ? namesIn(home).flatMap((name) => (DATA_FILE.test(name) ? join(home, name) : []))
    : [home];
  // SQLite keeps its journals beside the file that a link leads to.
  const files = isPostgresUrl(location) ? [] : [...new Set([location, resolveLinks(location)])];
  return [
    ...inHome,
    ...files.flatMap((file) => ["", "-wal", "-shm", "-journal", ".key"].map((ending) => file + ending)),
    sharedTemporaryFolder(),
  ];
}

/** The TCP ports on which the daemons of this data folder listen, or last did. */
export function daemonPorts(): number[] {
  const home = dataFolder();
  return namesIn(home)
    .filter((name) => /^daemon-.*\.json$/.test(name))
    .flatMap((name) => /"port":(\d+)/.exec(textOf(join(home, name)))?.[1] ?? [])
    .map(Number);
}
