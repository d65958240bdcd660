// The code that `pawl serve` starts with is built into one script, because Node 20 has a code cache for scripts alone.
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

const CHECKSUM_BYTES = 4;
/** By then the functions that a launch needs have been compiled, and V8 has not yet dropped them. */
const SAVE_AFTER_MS = 2000;

const scriptPath = fileURLToPath(new URL("core.cjs", import.meta.url));
/** A cache is code that will be run. So it lies only beside the script, where no governed agent may write. */
const cachePath = `${scriptPath}.${process.version}-${process.arch}.cache`;

const { script, sourceChecksum, isCached } = compile();
const chunks: Record<string, () => unknown> = script.runInThisContext()(
  createRequire(import.meta.url),
  import.meta.url,
  (specifier: string) => import(specifier),
);

/** The exports of a chunk that the build has moved into the script. It is evaluated on first use. */
export function loadChunk(name: string): unknown {
  return chunks[name]?.();
}

/** Makes the cache for this Node if the package came without one. Node's options would make one that only they can use. */
export function saveCacheIfMissing(): void {
  if (isCached || process.execArgv.length > 0 || process.env.NODE_OPTIONS) return;
  const save = (exitCode = 0) => {
    process.off("exit", save);
    if (exitCode === 0) saveCache();
  };
  process.on("exit", save);
  setTimeout(save, SAVE_AFTER_MS).unref();
}

/** Keeps the bytecode of every function that has run so far. It holds none of the values that they worked on. */
export function saveCache(): void {
  const draft = `${cachePath}.${process.pid}`;
  try {
    // A folder that is read-only is met here, before the work of making the cache.
    writeFileSync(draft, "", { mode: 0o644 });
    const data = script.createCachedData();
    const checksum = Buffer.alloc(CHECKSUM_BYTES);
    checksum.writeUInt32BE(crc32(data, sourceChecksum));
    writeFileSync(draft, Buffer.concat([checksum, data]));
    renameSync(draft, cachePath);
  } catch {
    // Without a cache, a launch only takes longer.
  }
}

function compile() {
  const source = readFileSync(scriptPath);
  const sourceChecksum = crc32(source);
  const cachedData = readCache(sourceChecksum);
  const script = new Script(source.toString(), { filename: scriptPath, cachedData });
  return { script, sourceChecksum, isCached: cachedData !== undefined && !script.cachedDataRejected };
}

/** V8 would run a damaged cache, and one of any other script of the same length. The checksum covers both. */
function readCache(sourceChecksum: number): Buffer | undefined {
  try {
    const file = readFileSync(cachePath);
    const data = file.subarray(CHECKSUM_BYTES);
    return file.readUInt32BE() === crc32(data, sourceChecksum) ? data : undefined;
  } catch {
    return undefined;
  }
}
