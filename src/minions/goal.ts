import { PawlError } from "../common/errors.js";
import type { Identity } from "../common/identity.js";
import type { JsonObject } from "../common/json.js";
import { formatMebibytes, LIMITS } from "../common/limits.js";
import type { RunHandle, RunHost, Runs, RunView } from "../runs/index.js";
import { hasMinionsAtWork, hasWorkDue, isBusy, nextDeadline } from "../states/index.js";
import { chooseModel } from "./choose-model.js";

/** A timer that fires within this long is waited for. A later one is left to the next process. */
const LONGEST_WAIT_FOR_TIMER_MS = 60_000;

export interface Goal {
  /** May be left out to go on with the run that `runName` names. */
  readonly goal?: string;
  /** A name under `models`. Default: the run's own, or else the only one. */
  readonly model?: string;
  /** The name for a new run, or the name or id of the run to go on with. */
  readonly runName?: string;
  /** Leaves the run that `runName` names as it is, where it would otherwise be taken up. */
  readonly onlyNew?: boolean;
  readonly vars?: JsonObject;
  /** Who the caller is to `limits.starts_per_hour`. */
  readonly owner: string;
  /** Who the caller is in the ledger. Default: the owner. */
  readonly actor?: string;
  /** What a new run has as its `caller`. Default: the local user. */
  readonly identity?: Identity;
}

export interface Watch {
  /** Ends the wait. The run goes on until `runs` is closed. */
  readonly signal?: AbortSignal;
  /** Called once the run exists, and after each change of it. */
  readonly onProgress?: (view: RunView) => void;
}

/**
 * Works a goal with minions and no client. Resolves to the run once it can get no further by itself: it is over, it
 * needs a person, or it has nothing to call.
 *
 * @example
 * const { status } = await workGoal(app, { goal: "Sort the inbox.", owner: "cron" });
 */
export async function workGoal(app: { runs: Runs }, request: Goal & Watch): Promise<RunView> {
  const { host, release } = await startGoal(app, request);
  try {
    await untilAtRest(app.runs, host, request);
    return host.view;
  } finally {
    release();
  }
}

/**
 * Starts a goal's run, or takes up the named one. It then goes on by itself while `runs` is open, and since the run
 * holds its model, also in any later process that wakes it. The caller releases the handle.
 */
export async function startGoal({ runs }: { runs: Runs }, request: Goal): Promise<RunHandle> {
  const { owner, actor = owner } = request;
  const handle = await findOrStart(runs, { ...request, actor });
  if (request.onlyNew && !handle.isNew) return handle;
  const { host } = handle;
  try {
    const { run } = host.view;
    if (run.ended) {
      // Its hooks may still be due.
      await host.wake();
      return handle;
    }
    if (request.goal !== undefined && request.goal !== run.goal) {
      throw new PawlError("invalid_input", `The run ${request.runName} has another goal, and a goal never changes.`, {
        hint: "Leave out --goal to go on with that run, or choose another name.",
      });
    }
    const model = chooseModel(runs.workflow, request.model ?? run.model);
    await runs.listUpstreams();
    await host.operate(model === undefined ? { type: "tick", used: true } : { type: "assign_model", model, actor });
    return handle;
  } catch (error) {
    handle.release();
    throw error;
  }
}

async function findOrStart(runs: Runs, request: Goal & { actor: string }): Promise<RunHandle> {
  const { goal, runName: name, owner, actor, identity, vars } = request;
  const found = name === undefined ? undefined : await runs.open((await runs.newestNamed(name)) ?? name);
  // The same command given again must not do the same work again, so only a new goal follows a finished run.
  const run = found?.host.view.run;
  if (found && !(run?.ended && goal !== undefined && goal !== run.goal)) return found;
  found?.release();

  if (goal === undefined) {
    const message = name === undefined ? "A new run needs a goal." : `There is no run ${name} to go on with.`;
    throw new PawlError("invalid_input", message, { hint: "Give --goal TEXT to start one." });
  }
  if (Buffer.byteLength(goal) > LIMITS.goalBytes) {
    throw new PawlError("invalid_input", `The goal is longer than ${formatMebibytes(LIMITS.goalBytes)}.`, {
      hint: "Shorten it, and let a tool fetch the rest.",
    });
  }
  const model = chooseModel(runs.workflow, request.model);
  const started = await runs.start({ owner, actor, identity, goal, vars, name, model, replaces: run?.id });
  if (started !== "rate_limited") return started;
  throw new PawlError("refused", "Too many runs were started in the past hour.", {
    hint: "Try again later, or raise limits.starts_per_hour.",
  });
}

function untilAtRest(runs: Runs, host: RunHost, { signal, onProgress }: Watch): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      unsubscribe();
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const look = (view: RunView) => {
      onProgress?.(view);
      if (signal?.aborted || isAtRest(runs, view)) end();
    };
    const unsubscribe = host.subscribe(look);
    signal?.addEventListener("abort", end);
    look(host.view);
  });
}

function isAtRest({ workflow, clock }: Runs, { run, status }: RunView): boolean {
  if (run.ended) return true;
  if (isBusy(run) || hasMinionsAtWork(run) || hasWorkDue(workflow, run)) return false;
  const waitMs = (nextDeadline(workflow, run) ?? Infinity) - clock.now();
  return status !== "active" || waitMs > LONGEST_WAIT_FOR_TIMER_MS;
}
