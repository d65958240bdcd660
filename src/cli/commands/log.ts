import type { Command } from "commander";
import { PawlError } from "../../common/errors.js";
import { printable } from "../../common/printable.js";
import { hasEnded, type LogEvent, type OperatorClient, type WriteFate } from "../../operator/client.js";
import { eventLine } from "../../terminal/event-line.js";
import { stdout } from "../../terminal/style.js";
import { addCommand, type CommonOptions } from "../command.js";
import { changes } from "../operating/changes.js";
import { withSubject } from "../operating/with-operator.js";
import { flushed, print } from "../output.js";

const LEAST_STEP_WIDTH = 3;

interface LogOptions extends CommonOptions {
  readonly follow?: boolean;
  /** False under `--no-run`. */
  readonly run: boolean;
}

export function register(program: Command): void {
  addCommand(program, "log [run]", { summary: "print a run's events", example: "pawl log ticket-42 --follow" })
    .option("--follow", "go on until the run is over; with --json, print JSON Lines")
    .option("--no-run", "print the refusals of calls that reached no run")
    .action(log);
}

async function log(reference: string | undefined, options: LogOptions): Promise<void> {
  if (options.run === (reference === undefined)) {
    throw new PawlError("invalid_input", "Give either a run or --no-run.", { hint: "`pawl runs` lists the runs." });
  }
  await withSubject(reference ?? "The log", options, async (client, signal) => {
    // A name may pass to a newer run while this one is being printed.
    const run = reference === undefined ? undefined : await client.run(reference);
    // The events can be printed without these, as they must be from an older daemon or a damaged history.
    const fates = run && !options.json ? await client.fates(run.id).catch(() => []) : [];
    const output = outputFor(options, Math.max(String(run?.step ?? 0).length, LEAST_STEP_WIDTH), fates);
    let after = 0;
    for await (const _ of options.follow ? changes(client, run?.id, signal) : ["once"]) {
      // Asked before the events are read, so that the last ones are not missed.
      const isOver = options.follow && run && hasEnded((await client.run(run.id)).status);
      for await (const event of eventsAfter(client, run?.id, after)) {
        if (signal.aborted) return;
        output.add(event);
        after = event.step;
      }
      if (isOver) break;
    }
    output.end?.();
  });
}

async function* eventsAfter(client: OperatorClient, run: string | undefined, step: number): AsyncGenerator<LogEvent> {
  for (let after: number | undefined = step; after !== undefined; await flushed()) {
    const page: LogEvent[] = run
      ? (await client.events(run, { after })).events
      : await client.eventsWithoutRun({ after });
    yield* page;
    after = page.at(-1)?.step;
  }
}

/** Each event is printed as it is read, since a run may have more than memory holds. */
function outputFor(
  { json, follow }: LogOptions,
  stepWidth: number,
  fates: readonly WriteFate[],
): { add(event: LogEvent): void; end?(): void } {
  if (!json) return { add: (event) => print(eventLine(event, stepWidth, fates)) };
  const line = (event: LogEvent) => printable(JSON.stringify(event));
  if (follow) return { add: (event) => print(line(event)) };
  let isEmpty = true;
  return {
    add(event) {
      stdout.write(`${isEmpty ? "[" : ","}\n${line(event)}`);
      isEmpty = false;
    },
    end: () => print(isEmpty ? "[]" : "\n]"),
  };
}
