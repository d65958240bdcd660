import type { Command } from "commander";
import { inspectRules } from "../../analysis/load-rules.js";
import { lineOfRule, Replayer, replayRuns, Summary, type Verdicts } from "../../analysis/replay/index.js";
import { PawlError } from "../../common/errors.js";
import { containsMask, createRedactor } from "../../redact/index.js";
import { unsetVariables } from "../../workflow/index.js";
import { addCommand, type CommonOptions, collect } from "../command.js";
import { EXIT } from "../exit.js";
import { notEmpty, pointInTime } from "../option-values.js";
import { warn } from "../output.js";
import { ProgressBar } from "../progress.js";
import { replayFiles } from "../replay/files.js";
import { JsonReport } from "../replay/json-report.js";
import { printSummary, summaryAsJson } from "../replay/summary.js";

interface Options extends CommonOptions {
  readonly run?: string[];
  readonly since?: number;
  readonly workflow?: string;
  readonly failOnChange?: boolean;
}

export function register(program: Command): void {
  addCommand(program, "replay <workflow> [episodes...]", {
    summary: "show what a workflow would have refused in recorded traffic",
    arguments: { episodes: "files of episodes, model API messages or a client's transcripts; - reads stdin" },
    example: "pawl replay workflow.yaml --since 7d",
  })
    .option("--run <run>", "a run in the ledger; may be repeated", collect)
    .option("--since <time>", "the workflow's runs in the ledger that were active since then, such as 7d", pointInTime)
    .option("--workflow <name>", "take the runs of this workflow instead", notEmpty)
    .option("--fail-on-change", "exit with 1 only if a call is newly refused or newly allowed")
    .action(replay);
}

async function replay(path: string, files: string[], options: Options): Promise<void> {
  const { run, json, failOnChange } = options;
  if (!files.length && !run && !isBulk(options)) {
    const hint = "Name a file, - for standard input, a run with --run, or the ledger's recent runs with --since 7d.";
    throw new PawlError("invalid_input", "There is nothing to replay.", { hint });
  }
  const { workflow, locate } = await inspectRules(path);
  const replayer = new Replayer(workflow, containsMask);
  const summary = new Summary();
  const report = json ? new JsonReport() : undefined;
  for (const source of [replayFiles(replayer, files), replayLedger(replayer, options)]) {
    for await (const verdicts of source) {
      summary.add(verdicts);
      report?.add(verdicts);
    }
  }

  const unset = summary.unknown.count ? unsetVariables(workflow) : [];
  for (const name of unset)
    warn(`vars.${name} needs an environment variable that is not set, so it counts as unknown.`);
  const { newlyRefused, newlyAllowed } = summary.counts;
  if (failOnChange ? newlyRefused + newlyAllowed : summary.refused) process.exitCode = EXIT.failed;
  const lineOf = (rule: string) => lineOfRule(rule, workflow, locate);
  // These masks are never compared, so they need no fingerprint.
  const redactor = createRedactor({ fingerprint: () => "-", credentials: workflow.credentials, ...workflow.redact });
  const presentation = { path, lineOf, redactor };
  if (report) await report.print(summaryAsJson(summary, presentation));
  else printSummary(summary, presentation, { showsChanges: failOnChange || isBulk(options) });
}

function isBulk({ since, workflow }: Options): boolean {
  return since !== undefined || workflow !== undefined;
}

async function* replayLedger(replayer: Replayer, options: Options): AsyncGenerator<Verdicts> {
  const { run: references = [], workflow: name = replayer.workflow.name, since = 0 } = options;
  if (!references.length && !isBulk(options)) return;
  // Replaying files alone needs no database driver.
  const [{ openLedger }, { RunReader }] = await Promise.all([
    import("../../ledger/index.js"),
    import("../replay/read-runs.js"),
  ]);
  const ledger = await openLedger(options.ledger, { create: false });
  const bar = new ProgressBar(0);
  try {
    const reader = new RunReader(ledger);
    const named = await Promise.all(references.map((reference) => reader.named(reference)));
    const ids = named.map(({ id }) => id);
    const byStart = named.sort((a, b) => (a.events[0]?.time ?? 0) - (b.events[0]?.time ?? 0));
    const ofNamed: Verdicts[] = [];
    for await (const verdicts of replayRuns(replayer, byStart, { follow: false })) ofNamed.push(verdicts);
    yield* ofNamed.sort((a, b) => ids.indexOf(String(a.id)) - ids.indexOf(String(b.id)));
    if (!isBulk(options)) return;

    let count = 0;
    for await (const verdicts of replayRuns(replayer, reader.activeSince(name, since, ids), { follow: true })) {
      bar.update(0, `${++count} runs`);
      yield verdicts;
    }
    if (count || ids.length) return;
    const when = since ? ` that was active since ${new Date(since).toISOString()}` : "";
    warn(
      `The ledger has no run of "${name}"${when}. If it was recorded under another name, give that with --workflow.`,
    );
  } finally {
    bar.clear();
    await ledger.close();
  }
}
