import { leavesOf, marksMissing, marksOf, mergeMarks, type Run } from "../../../states/index.js";
import type { Suppositions } from "./catalogs.js";
import { type Counters, describeLimit, nearLimits, REFUSALS } from "./counters.js";
import type { Move } from "./move.js";
import type { Played } from "./play.js";
import { isQuiet } from "./quiet-moves.js";
import type { Space } from "./space.js";

/** What a situation leaves open, fixed for one move. */
export interface Circumstances {
  readonly tools: Suppositions;
  readonly counters: Counters;
  /** The process that takes the input has no tools, so calls that are due stay due. */
  readonly withoutTools?: boolean;
  /** The marks that another run of the conversation has set since the last move. */
  readonly marks?: readonly string[];
  /** So many approvals are pending that no more can be asked for. */
  readonly isCrowded?: boolean;
}

/** The circumstances that a move is first played in. */
export function startingCircumstances({ workflow, catalogs }: Space, move: Move): Circumstances[] {
  if (move.type !== "call") return [{ tools: {}, counters: {} }];
  const { name, use, call } = move;
  // A glob may or may not take in another tool of this name, and so hide this one.
  const rivals = catalogs.namesakes(name).filter((other) => other !== use && !workflow.guarded.has(other));
  const tools: Suppositions = Object.fromEntries(rivals.map((other) => [other, "gone"]));
  const variants = [tools];
  if (use !== undefined && !call?.effect) variants.push({ ...tools, [use]: "read" });
  // A tool that is gone fails before any of its requirements is checked.
  if (use !== undefined && call?.onFailure) variants.push({ ...tools, [use]: "gone" });
  return variants.map((variant) => ({ tools: variant, counters: {} }));
}

/** The circumstances, one change away, in which what was just played could have gone another way. */
export function otherCircumstances(
  space: Space,
  { before, move }: { before: Run | undefined; move: Move },
  usual: Circumstances,
  played: Played,
): Circumstances[] {
  const { workflow, reachability } = space;
  const { events, effects, run } = played.outcome;
  const passed = events.flatMap(({ type, data }) =>
    type === "transition" || type === "run_started" ? data.state : [],
  );
  const hasRaces = reachability.hasRaces([...passed, ...leavesOf(workflow, before ?? run)]);
  const others: Partial<Circumstances>[] = [];
  const suppose = (use: string | undefined, said: "read" | "write") => {
    if (use !== undefined && !(use in usual.tools)) others.push({ tools: { ...usual.tools, [use]: said } });
  };

  const steps = [...played.batches];
  for (const effect of effects) {
    if (effect.type !== "send" && effect.type !== "look_up") continue;
    const { id, origin, call = "", use } = effect.job;
    const hasJustBegun = !before?.jobs.some((job) => job.id === id);
    // Without tools a new call only waits, and what a step's tool is makes no difference.
    const isMoot = hasJustBegun && (origin === "caller" || (origin === "step" && (use ?? "") in usual.tools));
    const mayMatter =
      hasRaces || space.recovers || space.readsClock || origin === "notify" || workflow.calls.get(call)?.retry;
    if (mayMatter && !isMoot) others.push({ withoutTools: true });
    if (origin !== "step") continue;
    if (hasJustBegun) steps.push(...[workflow.calls.get(call) ?? []].flat());
    // A look-up of a tool that says it writes fails at once, and not with a later input.
    if (effect.type === "look_up" && hasRaces) for (const { use } of effect.requests) suppose(use, "write");
  }
  for (const { use, effect } of steps) if (!effect) suppose(use, "read");

  const counts = nearLimits(space, before, run, usual.counters);
  const isRefusal = effects.some((effect) => effect.type === "reply" && effect.reply.outcome === "refused");
  if (isRefusal && space.recovers && played.refusalCounts) counts.push({ [REFUSALS]: workflow.limits.refusalsInARow });
  others.push(...counts.map((more) => ({ counters: { ...usual.counters, ...more } })));

  if (!isQuiet(move)) {
    const unset = marksMissing(workflow.marks, mergeMarks(before && marksOf(before), usual.marks));
    others.push(...unset.map((mark) => ({ marks: mergeMarks(usual.marks, [mark]) })));
  }

  const asked = run.approvals.filter(({ id }) =>
    events.some(({ type, data }) => type === "approval_requested" && data.approval === id),
  );
  if (space.callerApprovals && asked.some(({ call }) => workflow.calls.get(call)?.kind === "step"))
    others.push({ isCrowded: true });
  return others.map((change) => ({ ...usual, ...change }));
}

/** What these circumstances take for granted that a confirmation can't bring about. */
export function assumptionOf({ workflow }: Space, { counters, isCrowded }: Circumstances): string | undefined {
  const key = Object.keys(counters).find((one) => one !== REFUSALS);
  if (key !== undefined) return describeLimit(workflow, key);
  return isCrowded ? "the greatest number of pending approvals" : undefined;
}

export function circumstancesKey({ tools, counters, withoutTools, isCrowded, marks }: Circumstances): string {
  return JSON.stringify([
    Object.entries(tools).sort(),
    Object.entries(counters).sort(),
    withoutTools,
    isCrowded,
    marks,
  ]);
}
