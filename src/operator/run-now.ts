import { setTimeout as delay } from "node:timers/promises";
import type { StoredRun } from "../ledger/index.js";
import { runOf } from "../runs/index.js";
import { advance, createGate, fits, type Run } from "../states/index.js";
import type { Catalog, Workflow } from "../workflow/index.js";
import { editedWorkflowFor } from "./edited-file.js";
import type { Hosted } from "./options.js";
import { viewOf } from "./run-at-step.js";
import type { RunRegistry } from "./run-registry.js";
import type { RunNow } from "./types.js";

/** A server that is slower to start than this is left out of one answer, and does not hold it up. */
const LISTING_WAIT_MS = 2000;
const MISFIT = "the run does not fit the edited workflow";

/** The run as a client that asked at this instant would find it: by the clock, the file and the servers of now. */
export async function runNow(registry: RunRegistry, hosted: readonly Hosted[], reference: string): Promise<RunNow> {
  const { stored, recorded, host, file, workflow } = await presentOf(registry, hosted, reference);
  const isUnderFile = workflow.digest === file.digest;
  const isServed = host && isUnderFile && !recorded.ended;
  const catalog = isServed
    ? await Promise.race([host.catalog(), delay(LISTING_WAIT_MS, undefined, { ref: false })])
    : undefined;

  const time = registry.clock.now();
  const run = await withWhatIsDue(registry, workflow, recorded, { catalog, time });
  const starting = registry.maskedStartingVars(workflow);
  const masked = { ...runOf(stored), vars: { ...starting, ...runOf(stored).vars } };
  const view = viewOf(registry, workflow, { run, masked, step: stored.step, time, catalog });
  const tools = isUnderFile || run.ended ? view.tools : view.tools.map((tool) => ({ ...tool, hidden: MISFIT }));
  const hasServers = Object.keys(workflow.servers).length > 0;
  return { ...view, tools, fileDigest: file.digest, isUnlisted: hasServers && !catalog && !run.ended };
}

/** `file` is the workflow as it is now. `workflow` is the same, unless the run has ended or does not fit it. */
export async function presentOf(registry: RunRegistry, hosted: readonly Hosted[], reference: string) {
  const { ledger } = registry;
  let stored: StoredRun = await registry.current(reference);
  const verbatim = (await ledger.loadRun(stored.id)) ?? stored;
  // The masked copy must not be older than the run that it stands for.
  if (verbatim.revision !== stored.revision) stored = await registry.current(stored.id);

  const recorded = runOf(verbatim);
  const own = await registry.workflow(recorded.digest);
  const host = hosted.find(({ workflow }) => workflow.name === own.name && workflow.path === verbatim.workflowPath);
  const file = host?.workflow ?? (await editedWorkflowFor(registry, stored)) ?? own;
  return { stored, recorded, host, file, workflow: !recorded.ended && fits(file, recorded) ? file : own };
}

/** Takes up an edit, the marks of the run's conversations, and the moves that follow. Nothing is recorded or sent. */
async function withWhatIsDue(
  { ledger }: RunRegistry,
  workflow: Workflow,
  run: Run,
  { catalog, time }: { catalog: Catalog | undefined; time: number },
): Promise<Run> {
  const ids = workflow.marks.length ? (run.conversations?.map(({ id }) => id) ?? []) : [];
  const marks = ids.length ? await ledger.conversationMarks(ids) : undefined;
  const gate = createGate(workflow, { catalog, conversationMarks: (id) => marks?.get(id) });
  return advance({ gate, run, now: time }, { type: "tick" }).run;
}
