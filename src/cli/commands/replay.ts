import { createReadStream, statSync } from "node:fs";
import type { Command } from "commander";
import { loadRules } from "../../analysis/load-rules.js";
import {
  episodeOfRun,
  type RecordedRun,
  Replayer,
  replayLines,
  Summary,
  type Tally,
  type Verdicts,
} from "../../analysis/replay/index.js";
import { counted } from "../../common/counted.js";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { findRun } from "../../operator/find-run.js";
import { containsMask } from "../../redact/index.js";
import { shorten } from "../../states/index.js";
import { paint } from "../../terminal/style.js";
import { unsetVariables } from "../../workflow/index.js";
import { addCommand, type CommonOptions, collect } from "../command.js";
import { EXIT } from "../exit.js";
import { print, printJson, warn } from "../output.js";
import { ProgressBar } from "../progress.js";

interface Options extends CommonOptions {
  readonly run?: string[];
}

const LONGEST_LINE = 300;

export function register(program: Command): void {
  addCommand(program, "replay <workflow> [episodes...]", {
    summary: "show what a workflow would have refused in recorded traffic",
    arguments: { episodes: "JSON Lines files, with one episode a line; - reads them from stdin" },
    example: "pawl replay workflow.yaml episodes.jsonl",
  })
    .option("--run <run>", "a run in the ledger; may be repeated", collect)
    .action(replay);
}

async function replay(path: string, files: string[], options: Options): Promise<void> {
  if (!files.length && !options.run) {
    const hint = "Name a JSON Lines file of episodes, - for standard input, or a run with --run.";
    throw new PawlError("invalid_input", "There is nothing to replay.", { hint });
  }
  const workflow = await loadRules(path);
  const replayer = new Replayer(workflow, containsMask);
  const summary = new Summary();
  const episodes: object[] = [];
  const take = (verdicts: Verdicts) => {
    summary.add(verdicts);
    const { id, refused, unknown } = verdicts;
    if (options.json)
      episodes.push({
        id,
        refused: refused.map(({ call, tool, code, message }) => ({ call, tool, code, message })),
        unknown,
      });
  };

  for await (const verdicts of replayFiles(replayer, files)) take(verdicts);
  const runs = [];
  for await (const run of readRuns(options)) runs.push(episodeOfRun(run, workflow, containsMask));
  for (const verdicts of replayer.replayTogether(runs)) take(verdicts);

  const unset = summary.unknown.count ? unsetVariables(workflow) : [];
  for (const name of unset)
    warn(`vars.${name} needs an environment variable that is not set, so it counts as unknown.`);
  if (summary.refused) process.exitCode = EXIT.failed;
  if (options.json) printJson({ episodes });
  else printSummary(summary);
}

async function* replayFiles(replayer: Replayer, files: readonly string[]): AsyncGenerator<Verdicts> {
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
    for (const name of files) {
      const before = episodes;
      for await (const verdicts of replayLines(replayer, chunksOf(name), { name, now })) {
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

async function* readRuns({ run: references, ledger: location }: Options): AsyncGenerator<RecordedRun> {
  if (!references) return;
  // Replaying files alone needs no database driver.
  const [{ openLedger }, { pastEventOf }] = await Promise.all([
    import("../../ledger/index.js"),
    import("../../runs/records.js"),
  ]);
  const ledger = await openLedger(location, { create: false });
  try {
    for (const reference of references) {
      const { id, step } = await findRun(ledger, reference);
      const events = (await ledger.eventsAfter(id, 0, { limit: step })).map(pastEventOf);
      const [first] = events;
      const former = first?.type === "run_started" ? await ledger.loadWorkflow(first.data.digest) : undefined;
      yield { id, events, formerVars: former?.definition.vars };
    }
  } finally {
    await ledger.close();
  }
}

function printSummary({ rules, unknown, episodes, episodesRefused, calls, refused }: Summary): void {
  for (const { first, tally } of rules) {
    printGroup(tally, `${paint("bold", oneLine(first.tool))}  ${paint("magenta", first.code)}`, [
      oneLine(first.message),
      ...(first.cause ? [paint("dim", oneLine(first.cause))] : []),
    ]);
  }
  if (unknown.count) {
    printGroup(unknown, paint("yellow", "unknown"), ["The record lacks a value that the verdict needs, or masks it."]);
  }
  const where = refused ? ` in ${counted(episodesRefused, "episode")}` : "";
  print(
    `${counted(episodes, "episode")}, ${counted(calls, "call")}: ${refused} refused${where}, ${unknown.count} unknown`,
  );
}

function printGroup({ count, examples }: Tally, heading: string, lines: readonly string[]): void {
  const places = examples.map(({ id, call }) => `${oneLine(String(id))} call ${call}`).join(", ");
  print(`${String(count).padStart(6)}  ${heading}`);
  for (const line of [...lines, paint("dim", `at ${places}${count > examples.length ? ", …" : ""}`)]) {
    print(`        ${line}`);
  }
  print();
}

function oneLine(text: string): string {
  return printable(shorten(text.replaceAll(/\s+/g, " ").trim(), LONGEST_LINE));
}
