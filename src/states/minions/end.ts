import type { Json } from "../../common/json.js";
import { EvaluationError, type Workflow } from "../../workflow/index.js";
import { callOff } from "../calls/call-off.js";
import { itemResult } from "../calls/look-ups.js";
import { type Draft, stateOf } from "../draft.js";
import type { EventData } from "../events.js";
import { failState } from "../moves/visits.js";
import type { Fault } from "../reply.js";
import type { Run, Visit } from "../run.js";
import { attempt, evaluateAll, runScope } from "../scope.js";
import { hasOpenWrite } from "../status.js";
import { breachBy, setVariables } from "../variables.js";
import { isItem, livePosts, type Post, type Slot, updateSlot } from "./slots.js";
import { minionsMayWork } from "./start.js";

type MinionEnding = Pick<EventData["minion_ended"], "outcome" | "code" | "message">;

/** What a slot forgets when its minion ends, when a fresh one is to follow, and when its work is over. */
const NO_CLOCK: Partial<Slot> = { startedAt: undefined, deadline: undefined };
const NOTHING_SPENT: Partial<Slot> = { turns: undefined, tokens: undefined, invalidSubmissions: undefined };
const DONE: Partial<Slot> = { ...NOTHING_SPENT, status: "done", asked: undefined, sent: undefined, writes: undefined };

export function finishMinion(draft: Draft, post: Post, value?: Json): void {
  const verdict = isItem(post.slot) ? ({ outcome: "success", value } as const) : undefined;
  end(draft, post, { outcome: "success" }, { ...DONE, verdict });
  if (!verdict) draft.updateVisit(post.visit.serial, { submitted: true });
}

/** An item's failure is its own. Any other minion's is its state's. */
export function failMinion(draft: Draft, post: Post, fault: Fault): void {
  const verdict = { outcome: "failure", ...fault } as const;
  end(draft, post, verdict, { ...DONE, verdict });
  if (!isItem(post.slot)) failState(draft, post.state.name, fault);
}

/** Keeps what the stand-in has spent, so that idling never renews a budget. */
export function restStandIn(draft: Draft, post: Post): void {
  end(draft, post, { outcome: "stopped", message: "It has nothing to call." }, { status: "idle" });
}

/** Ends the live minions, and leaves their slots to fresh ones. Says whether there were any. */
export function stopMinions(draft: Draft, message: string): boolean {
  const posts = livePosts(draft.workflow, draft.run);
  for (const post of posts) stop(draft, post, { outcome: "stopped", message });
  return posts.length > 0;
}

export function stopHeldMinions(draft: Draft): boolean {
  if (minionsMayWork(draft.run)) return false;
  return stopMinions(draft, draft.run.frozen === undefined ? "A write is in doubt." : "The run is frozen.");
}

/** Ends the minions of a visit that is closing. One whose own calls have led out of its state has done its job. */
export function dismissMinions(draft: Draft, { serial }: Visit, success: boolean): void {
  for (const post of livePosts(draft.workflow, draft.run)) {
    if (post.visit.serial !== serial) continue;
    const hasLedOut = success && post.slot.hasActed && !isItem(post.slot);
    stop(draft, post, hasLedOut ? { outcome: "success" } : { outcome: "stopped", message: "Its state is over." });
  }
}

function stop(draft: Draft, post: Post, ending: MinionEnding): void {
  end(draft, post, ending, { ...NOTHING_SPENT, status: "ready" });
}

function end(draft: Draft, post: Post, ending: MinionEnding, next: Partial<Slot>): void {
  const { state, index, slot } = post;
  const { minion = "", turns = 0, tokens = 0, startedAt = draft.now } = slot;
  for (const job of draft.run.jobs) if (job.minion === minion && !job.writes) callOff(draft, job);
  updateSlot(draft, post, { ...NO_CLOCK, ...next });
  const place = { minion, state: state.name, index: isItem(slot) ? index : undefined };
  draft.record("minion_ended", { ...place, ...ending, turns, tokens, durationMs: draft.now - startedAt });
}

/** When a minion next runs out of time. Like any timer, it waits for a write under way. */
export function nextMinionDeadline(workflow: Workflow, run: Run): number {
  const timed = hasOpenWrite(run) ? [] : livePosts(workflow, run);
  return Math.min(...timed.map(({ slot }) => slot.deadline ?? Infinity));
}

export function timeOutMinion(draft: Draft): boolean {
  const post = livePosts(draft.workflow, draft.run).find(({ slot }) => (slot.deadline ?? Infinity) <= draft.now);
  if (post) failMinion(draft, post, { code: "timeout", message: `The minion of ${post.state.name} ran out of time.` });
  return post !== undefined;
}

/** Gives a state's `set` the results of all its items, once they are in. Says whether there was such a state. */
export function gatherItems(draft: Draft): boolean {
  const visit = draft.run.active.find(
    ({ slots, submitted }) => !submitted && slots?.every((slot) => isItem(slot) && slot.status === "done"),
  );
  if (!visit) return false;
  const result = (visit.slots ?? []).flatMap(({ item = null, verdict }) =>
    verdict ? [itemResult(item, verdict)] : [],
  );
  draft.updateVisit(visit.serial, { slots: [], submitted: true });

  const { set = {} } = stateOf(draft.workflow, visit.state).submit?.onSuccess ?? {};
  const values = attempt(() => evaluateAll(draft, set, runScope(draft, { result })));
  if (values instanceof EvaluationError) {
    failState(draft, visit.state, { code: "state_failed", message: `set of ${visit.state}: ${values.message}` });
    return true;
  }
  const breach = breachBy(draft, values);
  if (breach) failState(draft, visit.state, breach);
  else setVariables(draft, values);
  return true;
}
