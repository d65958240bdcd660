import { type Json, objectOf } from "../../common/json.js";
import { stopOf } from "../../workflow/index.js";
import { execute, recordLookUps } from "../execution/calls.js";
import { Draft } from "../model/draft.js";
import type { CallInput, LookedUpInput } from "../model/inputs.js";
import { refusal } from "../model/job.js";
import { type Reply, textOf } from "../model/reply.js";
import { decideClientCall } from "../policy/client-calls.js";
import { type Decision, deny, newJob } from "../policy/decide.js";
import { settle } from "./settle.js";

/** A patch asks for its files' approvals together, up to this many. */
const MOST_ASKED_AT_ONCE = 8;
const STARTS_STEPS = "Part of it would start steps that the rest must wait for. Change one file at a time.";

/** Takes a call of one of the client's own tools. With `together`, all of its parts are applied, or none is. */
export function takeClientCall(draft: Draft, input: CallInput): void {
  draft.markUsed();
  const decisions = input.together?.length ? decideAllOrNone(draft, input) : [decideClientCall(draft, input)];
  for (const [index, decision] of decisions.entries()) {
    const isLast = index === decisions.length - 1;
    // Only the last has the caller's id, so the caller gets one reply.
    const id = isLast ? input.id : `${input.id}-${index}`;
    execute(draft, id, withId(decision, id, input));
    if (!isLast && decision.is === "allow") settle(draft);
  }
  if (input.tool === stopOf(draft.workflow)) countStops(draft, input.id);
}

/** Decides the whole call again with the answers to its look-ups, since any of several tools may allow it. */
export function resumeClientCall(draft: Draft, input: LookedUpInput): void {
  const job = recordLookUps(draft, input);
  if (!job?.request) return;
  const { id, actor, identity, facts, askedAt, request, edits } = job;
  draft.removeJob(id);
  takeClientCall(draft, { type: "call", id, actor, identity, native: true, ...request, edits, facts, askedAt });
}

/** Gives a decision's job its id. One that waits for look-ups keeps the hook's whole request, to be decided again. */
function withId(decision: Decision, id: string, { tool, arguments: args, together }: CallInput): Decision {
  if (decision.is === "needs_facts") {
    return { ...decision, job: { ...decision.job, request: { tool, arguments: args, together } } };
  }
  return "job" in decision ? ({ ...decision, job: { ...decision.job, id } } as Decision) : decision;
}

/**
 * Tries the parts in order on a copy of the run, as if each were a call of its own. Returns the decisions of all when
 * all are allowed, and else only what stands in the way. Nobody is asked to approve part of what is denied anyway.
 */
function decideAllOrNone(draft: Draft, input: CallInput): Decision[] {
  const trial = new Draft({ ...draft.gate, onEffect: undefined }, draft.run, draft.now);
  trial.quotaChanges.push(...draft.quotaChanges);
  const allowed: Decision[] = [];
  const questions: Decision[] = [];
  for (const args of [input.arguments, ...(input.together ?? [])]) {
    const decision = decideClientCall(trial, { ...input, arguments: args });
    if (decision.is === "needs_approval") {
      questions.push(decision);
    } else if (decision.is === "allow") {
      execute(trial, input.id, decision);
      const reply = replyTo(trial, input.id);
      if (reply?.outcome !== "success") return [denied(input, args, reply ? textOf(reply.result) : STARTS_STEPS)];
      settle(trial);
      allowed.push(decision);
    } else {
      return [decision.is === "needs_turn" && allowed.length ? denied(input, args, STARTS_STEPS) : decision];
    }
  }
  return questions.length ? questions.slice(0, MOST_ASKED_AT_ONCE) : allowed;
}

function denied(input: CallInput, args: Json, message: string): Decision {
  return deny(newJob(input, objectOf(args)), refusal({ name: "whole_patch" }, "requirement_failed", message));
}

function countStops(draft: Draft, id: string): void {
  const reply = replyTo(draft, id);
  if (!reply) return;
  const { stopsRefused } = draft.run;
  if (reply.outcome !== "success") draft.update({ stopsRefused: (stopsRefused ?? 0) + 1 });
  else if (stopsRefused) draft.update({ stopsRefused: undefined });
}

function replyTo({ effects }: Draft, id: string): Reply | undefined {
  return effects.flatMap((effect) => (effect.type === "reply" && effect.id === id ? effect.reply : [])).at(-1);
}
