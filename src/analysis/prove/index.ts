// How a claim is decided:
//
// - `symbolic/` evaluates expressions over unknowns. Where an answer depends on one, it branches and keeps a fact.
// - `explore/` gives the real gate, with that evaluator, every move that the world can make. Runs that can't differ
//   from then on become one situation, so the search ends.
// - `confirm/` seeks values for a run that seems to break the claim, and plays it with them on the concrete gate.
// - `monitor.ts` holds each step of the gate to the claim, in a search and in a confirmation alike.
//
// INVARIANT: the situations stand for every real run, and for some more. So a search that finds nothing is a proof,
// while a breach counts only once it is confirmed. A change in `symbolic/` or `explore/` may add runs, never drop one.

import type { Json } from "../../common/json.js";
import type { Claim, Workflow } from "../../workflow/index.js";
import { claimedTools } from "./claimed-tools.js";
import { confirm } from "./confirm/index.js";
import { type Focus, focusesFor } from "./explore/focus.js";
import type { Step } from "./explore/nodes.js";
import { type Bounds, search } from "./explore/search.js";
import { spaceOf } from "./explore/space.js";
import { isCappedByMaxCalls } from "./max-calls.js";
import { withRelayedAsTools } from "./relayed.js";

export interface Proof {
  /** As the file has it. */
  readonly claim: Json;
  readonly verdict: "proved" | "violated" | "unknown";
  /** The story of a run that breaks the claim, one line for each thing that happens. Empty unless it is violated. */
  readonly path: readonly string[];
  /** Why the verdict is unknown. */
  readonly reason?: string;
}

interface ProveOptions {
  /** For each claim. */
  readonly timeoutMs?: number;
  /** The most situations that one search may hold, which bounds its memory. */
  readonly situations?: number;
  /** The most steps of the gate that one search may take: a bound on time that is the same on every machine. */
  readonly steps?: number;
}

type Verdict = Omit<Proof, "claim">;

const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_SITUATIONS = 50_000;
const TANGLED_GLOBS = "Its globs can't be compared with those of allow and rules. Use fewer, with only *, ? and {a,b}.";
const PROVED: Verdict = { verdict: "proved", path: [] };

/**
 * Decides each claim of a workflow, for whatever a model sends and the tools return. It starts no upstream.
 *
 * @example prove(await loadWorkflow("workflow.yaml")).every(({ verdict }) => verdict === "proved")
 */
export function prove(workflow: Workflow, options: ProveOptions = {}): Proof[] {
  const subject = withRelayedAsTools(workflow);
  return workflow.claims.map((claim) => ({ claim: claim.written, ...decide(subject, claim, options) }));
}

/** Searches three times at most, each time following more variables exactly. */
function decide(workflow: Workflow, written: Claim, options: ProveOptions): Verdict {
  const calls = claimedTools(workflow, written);
  if (!calls) return { verdict: "unknown", path: [], reason: TANGLED_GLOBS };
  const claim = { ...written, calls };
  if (isCappedByMaxCalls(workflow, claim)) return PROVED;
  const { timeoutMs = DEFAULT_TIMEOUT_MS, situations = DEFAULT_SITUATIONS, steps = Infinity } = options;
  const deadline = performance.now() + timeoutMs;
  const bounds: Bounds = { situations, steps, deadline };
  const { least, narrow, wide } = focusesFor(workflow, claim);
  const [first] = search(spaceOf(workflow, claim, least), bounds);
  if (!first) return PROVED;
  // The finer searches have more situations to go through before they meet anything.
  if (first.type === "exhausted") return { verdict: "unknown", path: [], reason: first.reason };

  const subject = { workflow, claim };
  const halfway = (performance.now() + deadline) / 2;
  const verdict = attempt(subject, narrow, { ...bounds, deadline: halfway }, { suspects: 3, gaps: 1 });
  return verdict.verdict === "unknown" ? attempt(subject, wide, bounds, { suspects: 12, gaps: 12 }) : verdict;
}

/** `patience` is how many suspects that can't be confirmed, and how many gaps, to go on past in search of a story. */
function attempt(
  { workflow, claim }: { workflow: Workflow; claim: Claim },
  focus: Focus,
  bounds: Bounds,
  patience: { suspects: number; gaps: number },
): Verdict {
  const space = spaceOf(workflow, claim, focus);
  const [suspicions, gaps]: [string[], string[]] = [[], []];
  for (const discovery of search(space, bounds)) {
    if (discovery.type !== "suspect") {
      gaps.push(discovery.reason);
    } else {
      const steps = stepsTo(discovery.step);
      const story = confirm({ workflow, claim, catalogs: space.catalogs }, steps, bounds.deadline);
      if (story) return { verdict: "violated", path: story };
      suspicions.push(suspicionOf(steps));
    }
    if (suspicions.length >= patience.suspects || gaps.length >= patience.gaps) break;
  }
  const reason = suspicions[0] ?? gaps[0];
  return reason === undefined ? PROVED : { verdict: "unknown", path: [], reason };
}

function stepsTo(last: Step): Step[] {
  const steps: Step[] = [];
  for (let step: Step | undefined = last; step; step = step.previous) steps.push(step);
  return steps.reverse();
}

const MOST_CALLS_NAMED = 8;

function suspicionOf(steps: readonly Step[]): string {
  const calls = steps.flatMap(({ move }) => (move.type === "call" ? [move.name] : []));
  const named = [...(calls.length > MOST_CALLS_NAMED ? ["…"] : []), ...calls.slice(-MOST_CALLS_NAMED)].join(", ");
  const run = calls.length ? `A run that calls ${named}` : "A run";
  const assumption = steps.find((step) => step.assumption)?.assumption;
  return assumption
    ? `${run} may break it, given ${assumption}.`
    : `${run} may break it, but no values were found with which it does.`;
}
