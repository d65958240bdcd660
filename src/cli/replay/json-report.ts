import { randomUUID } from "node:crypto";
import { appendFileSync, createReadStream, openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Verdicts } from "../../analysis/replay/index.js";
import { printable } from "../../common/printable.js";
import { stdout } from "../../terminal/style.js";
import { flushed, print, printJson } from "../output.js";

const MOST_EPISODES_HELD = 1000;

/**
 * The output of `--json`. Nothing is printed before the end, so that a bad line gives an error and no half of a report.
 * Until then a long list of episodes waits in a temporary file, which keeps memory flat.
 */
export class JsonReport {
  #episodes: object[] = [];
  #file: number | undefined;

  add({ id, refused, unknown }: Verdicts): void {
    if (this.#episodes.length === MOST_EPISODES_HELD) {
      this.#file ??= openTemporaryFile();
      appendFileSync(this.#file, `${toJson(this.#episodes).slice(1, -1)},`);
      this.#episodes = [];
    }
    const refusals = refused.map(({ call, tool, code, message }) => ({ call, tool, code, message }));
    this.#episodes.push({ id, refused: refusals, unknown });
  }

  async print(summary: object): Promise<void> {
    if (this.#file === undefined) return printJson({ summary, episodes: this.#episodes });
    stdout.write(`{"summary":${toJson(summary)},"episodes":[`);
    for await (const chunk of createReadStream("", { fd: this.#file, start: 0 })) {
      stdout.write(chunk);
      await flushed();
    }
    print(`${toJson(this.#episodes).slice(1)}}`);
  }
}

function toJson(value: object): string {
  return printable(JSON.stringify(value));
}

/** It is unlinked at once, so nothing is left behind however the process ends. */
function openTemporaryFile(): number {
  const path = join(tmpdir(), `pawl-replay-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}
