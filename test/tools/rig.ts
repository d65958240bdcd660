import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pino from "pino";
import { createToolbox } from "../../src/tools/index.js";
import { manualClock } from "../support/clock.js";
import { inProject, readJsonLines } from "../support/sandbox.js";

export const SECRET = ["hunter", "2", "-open-sesame"].join("");
const UPSTREAM = inProject("test/support/upstream.js");

/** A zombie has ended, though it takes signals until its new parent collects it. */
export function isRunning(pid) {
  const state = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  if (state.error) throw state.error;
  return /^[^Z]/.test(state.stdout.trim());
}

/** A folder, a clock, a log and mock servers for one test, all cleared away after it. */
export function rig({ onTestFinished }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pawl-tools-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  const env = { CALLS_FILE: path("calls"), EVENTS_FILE: path("events") };
  const clock = manualClock(0);
  const log = [];
  const node = (...args) => ({ type: "stdio", command: process.execPath, args, env, cwd: folder });

  /** Starts a script that prints the URL on which it serves. */
  async function listening(...args) {
    const child = spawn(process.execPath, args, { env });
    const exited = once(child, "exit");
    const stop = () => {
      child.kill();
      return exited;
    };
    onTestFinished(stop);
    const [url] = await once(child.stdout, "data");
    return { type: "http", url: String(url).trim(), headers: {}, stop };
  }

  return {
    folder,
    path,
    clock,
    log,
    node,
    mock: (...flags) => node(UPSTREAM, ...flags),
    calls: () => readJsonLines(env.CALLS_FILE),
    events: (name) => readJsonLines(env.EVENTS_FILE).filter(({ event }) => event === name),

    listening,
    httpMock: (...flags) => listening(UPSTREAM, "--http", ...flags),

    open(servers, localTools = {}) {
      const logger = pino({}, { write: (line) => log.push(JSON.parse(line)) });
      const maskText = (text) => text.replaceAll(SECRET, "[masked]");
      const toolbox = createToolbox({ servers, localTools, maskText, logger, clock });
      onTestFinished(() => toolbox.close());
      return {
        ...toolbox,
        call: (use, args = {}, options = {}) => toolbox.send({ use, arguments: args, timeoutMs: 1000 }, options),
        listing: async (server) => (await toolbox.catalog()).get(server),
        names: async (server) => [...(await toolbox.catalog()).get(server).tools.keys()],
      };
    },
  };
}
