import { lineageOf, stateOf } from "../../states/index.js";
import type { Findings } from "../../workflow/findings.js";
import { type Edge, type Expression, fieldsRead, type State, type Workflow } from "../../workflow/index.js";
import { canMeet, fails, holds } from "./logic.js";
import { beginningOf, type Routes } from "./paths.js";

/**
 * Reports loops that a run goes round by itself until `limits.transitions` stops it. It walks the moves that are
 * forced, first with nothing assumed and then with each automatic route's own condition, so a loop that counts or
 * polls is not reported.
 */
export function lintLoops(workflow: Workflow, routes: Routes, findings: Findings): void {
  const automatic = [...routes.values()].flat().filter(({ kind, call }) => kind === "next" || call?.kind === "step");
  const reported = new Set<State>();
  const walked = new Map<string | undefined, Set<State>>();
  for (const { from, when, target } of automatic) {
    if (when && [...when.reads].some((name) => name !== "vars" && name !== "goal")) continue;
    const seen = walked.get(when?.source) ?? new Set();
    walked.set(when?.source, seen);
    const loop = findLoop(workflow, { from, to: stateOf(workflow, target) }, when, seen);
    const [first] = loop;
    if (!first || loop.some((state) => reported.has(state))) continue;
    for (const state of loop) reported.add(state);
    const round = [...loop, first].map(({ name }) => name).join(" → ");
    findings.warning("automatic_loop", first.at, `a run goes round ${round} with no call to stop it`, {
      hint: "Move on with a tool's goto, or change a variable on the way and test it in when.",
      onKey: true,
    });
  }
}

interface Hop {
  readonly from: State;
  readonly to: State;
}

/** Walks are cut off here, so that a file of many long chains takes linear time. */
const LONGEST_LOOP = 100;

function findLoop(workflow: Workflow, start: Hop, given: Expression | undefined, seen: Set<State>): State[] {
  const path: State[] = [];
  for (let hop: Hop | undefined = start; hop && path.length < LONGEST_LOOP; hop = forcedHop(workflow, hop, given)) {
    if (path.includes(hop.to)) return path.slice(path.indexOf(hop.to));
    if (seen.has(hop.to)) break;
    seen.add(hop.to);
    path.push(hop.to);
  }
  return [];
}

/** The move that surely follows `hop` while `given` holds, in the gate's order: steps, then from the inside out. */
function forcedHop(workflow: Workflow, { from, to }: Hop, given: Expression | undefined): Hop | undefined {
  const within = beginningOf(to);
  const leaf = within.at(-1) ?? to;
  const [active, left] = [lineageOf(leaf), lineageOf(from)];
  const entered = active.filter((state) => within.includes(state) || !left.includes(state)).reverse();
  if (entered.some(({ parallel, maxVisits }) => parallel || maxVisits !== undefined)) return undefined;

  const premises = given ? [holds(given)] : [];
  const watched = given ? fieldsRead(given.ast, "vars") : new Set();
  const mayWin = ({ when }: Edge) => !when || canMeet([...premises, holds(when)]);
  const take = ({ when, keywords, target }: Edge) =>
    keywords || (when && canMeet([...premises, fails(when)]))
      ? undefined
      : { from: leaf, to: stateOf(workflow, target) };

  for (const { approval, onFailure, onSuccess, when, maxCalls } of entered.flatMap(({ steps }) => steps)) {
    if (approval || onFailure || Object.keys(onSuccess.set).some((name) => watched.has(name))) return undefined;
    const edge = onSuccess.goto.find(mayWin);
    if (edge) return when || maxCalls !== undefined ? undefined : take(edge);
  }
  if (leaf.final === "failure" || (leaf.final && leaf.parent === workflow.root)) return undefined;
  for (const state of active) {
    if (state.submit || state.minion) return undefined;
    const edge = state.next.find((entry) => !active.some(({ name }) => name === entry.target) && mayWin(entry));
    if (edge) return take(edge);
    if (state === leaf.parent && leaf.final && state.onDone) return take({ target: state.onDone, at: state.at });
  }
  return undefined;
}
