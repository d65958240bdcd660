import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Replayer, replayLines, type Verdicts } from "../../analysis/replay/index.js";
import { warn } from "../output.js";
import { ProgressBar } from "../progress.js";

export async function* replayFiles(replayer: Replayer, files: readonly string[]): AsyncGenerator<Verdicts> {
  const bar = new ProgressBar(files.reduce((total, file) => total + sizeOf(file), 0));
  const now = Date.now();
  let [bytes, episodes, calls] = [0, 0, 0];
  async function* chunksOf(file: string): AsyncGenerator<Buffer> {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      bytes += chunk.length;
      yield chunk;
    }
  }
  try {
    // A sub-agent's file is read with its session's, and must not count again if a glob names both.
    const included = new Set(files.flatMap(subAgentsOf).map((file) => resolve(file)));
    for (const name of files.filter((file) => !included.has(resolve(file)))) {
      const moreFiles = subAgentsOf(name).map((file) => ({ name: file, chunks: chunksOf(file) }));
      const before = episodes;
      for await (const verdicts of replayLines(replayer, chunksOf(name), { name, now, moreFiles, warn })) {
        episodes++;
        calls += verdicts.calls;
        bar.update(bytes, `${calls} calls`);
        yield verdicts;
      }
      if (episodes > before) continue;
      bar.clear();
      warn(`${name} holds no episode.`);
    }
  } finally {
    bar.clear();
  }
}

function sizeOf(file: string): number {
  try {
    return statSync(file).size;
  } catch {
    // Reading it will say what is wrong.
    return 0;
  }
}

/** Claude Code keeps the transcripts of a session's sub-agents in a folder of the session's name. */
function subAgentsOf(file: string): string[] {
  const folder = join(file.replace(/\.jsonl$/, ""), "subagents");
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => /(^|[\\/])agent-[^\\/]*\.jsonl$/.test(name))
    .sort()
    .map((name) => join(folder, name));
}
