import { PawlError } from "../../common/errors.js";
import { type Json, type JsonObject, objectOf } from "../../common/json.js";
import {
  type EventData,
  type Input,
  type MinionInput,
  PAWL,
  type PastEvent,
  PROTECTED,
  ruleId,
  sameJson,
} from "../../states/index.js";
import { type Answer, splitUse, type Workflow } from "../../workflow/index.js";
import { answerWith } from "../play.js";
import type { Entry, Episode, RecordedCall } from "./episode.js";
import { isExcerpt, recordedArguments, recordedResult } from "./excerpts.js";
import type { MaskTest } from "./unknowns.js";

type CallEvent = PastEvent & { type: "call" };

export interface RecordedRun {
  readonly id: string;
  readonly events: readonly PastEvent[];
  /** The starting values in the file that the run began under. */
  readonly formerVars: Json | undefined;
  /** Each version of the workflow that it was under. */
  readonly definitions?: readonly JsonObject[];
}

/** A run's history as an episode for `workflow`. */
export function episodeOfRun({ id, events, formerVars }: RecordedRun, workflow: Workflow, isMasked: MaskTest): Episode {
  const [first, second] = events;
  if (first?.type !== "run_started") throw new PawlError("invalid_input", `The history of run ${id} has no start.`);
  // What the caller chose carries over. The other variables start as the new file says.
  const former = objectOf(formerVars);
  const chosen = Object.entries(first.data.vars).filter(
    ([name, value]) => Object.hasOwn(workflow.vars, name) && !sameJson(value, former[name] ?? null),
  );

  let calls = 0;
  const entries = events.flatMap((event, index): Entry | [] => {
    if (event.type === "call" && event.data.origin === "caller") return recordedCall(event, calls++);
    const input = interventionOf(event, events, index);
    return input ? { type: "intervention", time: event.time, input } : (minionEntry(event) ?? otherEntry(event) ?? []);
  });
  return {
    id,
    startedAt: first.time,
    identity: first.data.owner,
    goal: first.data.goal,
    marks: second?.type === "marked" && second.data.inherited && second.time === first.time ? second.data.marks : [],
    model: first.data.model,
    vars: Object.fromEntries(chosen),
    // A call is written down when it ends, but was judged when it began.
    entries: entries.sort((a, b) => a.time - b.time),
    hasMasks: events.some(({ data }) => isMasked(data as Json) || Object.values(data as JsonObject).some(isExcerpt)),
    reads: new Map(
      events.flatMap(({ type, data }) =>
        type === "call" && data.use && data.durationMs !== undefined ? [[data.use, !data.writes]] : [],
      ),
    ),
  };
}

function recordedCall({ time, data }: CallEvent, number: number): RecordedCall {
  const {
    job,
    tool,
    relayed,
    native,
    use,
    given,
    asOperator,
    minion,
    outcome,
    code,
    message = "",
    cause,
    rule,
    durationMs,
  } = data;
  const server = relayed && use ? splitUse(use).server : undefined;
  const call = {
    type: "call",
    number,
    job,
    time: time - (durationMs ?? 0),
    tool: (native && use) || tool,
    use,
    sent: given && !isExcerpt(data.arguments) ? data.arguments : undefined,
    native,
    barred: data.rule === ruleId(PROTECTED) ? data.message : undefined,
    relayed,
    server,
    asOperator,
    minion,
  } as const;
  const args = recordedArguments(given ?? data.arguments);
  const wentThrough = outcome === "success" || (outcome === "failure" && code !== "cancelled");
  if (wentThrough) return { ...call, arguments: args, answer: answerOf(data), answeredAt: time };
  const refusal = outcome === "refused" && code ? { code, message, cause, rule } : undefined;
  return { ...call, arguments: args, heldBack: code === "denied" ? code : "otherwise", refusal };
}

function minionEntry({ type, time, data }: PastEvent): Entry | undefined {
  if (type === "minion_started") {
    return { type: "minion_start", time, minion: data.minion, state: data.state, index: data.index ?? 0 };
  }
  const report = (input: MinionInput): Entry => ({ type: "minion_report", time, input });
  if (type === "minion_turn") return report({ type: "minion_answered", minion: data.minion, answer: data });
  if (type !== "minion_ended") return undefined;
  const { minion, outcome, message = "" } = data;
  // A minion that has nothing left to do finds that out when it is ready for another turn.
  return report(outcome === "failure" ? { type: "minion_failed", minion, message } : { type: "minion_ready", minion });
}

function otherEntry({ type, time, data }: PastEvent): Entry | undefined {
  if (type === "approval_requested") return { type: "decision", time, tool: data.tool };
  if (type === "approval_decided") {
    return { type: "decision", time, tool: data.tool, approve: data.decision === "approved" };
  }
  if ((type === "marked" || type === "unmarked") && data.inherited) return { type, time, marks: data.marks };
  if (type === "transition" && data.cause === "after") return { type: "tick", time };
  if ((type !== "call" && type !== "look_up") || !data.use || data.outcome === "refused") return undefined;
  const writes = type === "call" && data.writes === true && data.origin !== "notify";
  const [use, args] = [data.use, recordedArguments(data.arguments)];
  return { type: "exchange", time, use, arguments: args, writes, answer: answerOf(data), answeredAt: time };
}

function interventionOf(event: PastEvent, events: readonly PastEvent[], index: number): Input | undefined {
  const { type, actor, data } = event;
  if (type === "resolved") {
    return { type: "resolve", actor, done: data.outcome === "success", result: recordedResult(data.result) };
  }
  if (actor === PAWL) return undefined;
  if (type === "caller_changed") return { type: "identify", actor, identity: data.owner };
  if (type === "unmarked") return { type: "unmark", actor };
  if (type === "frozen") return { type: "freeze", actor, reason: data.reason };
  if (type === "model_assigned") return { type: "assign_model", actor, model: data.model };
  if (type === "resumed") return { type: "resume", actor, to: data.to };
  if (type === "run_ended" && data.status === "cancelled") return { type: "cancel", actor };
  if (type !== "rolled_back") return undefined;

  // Without its undos, the history shows the writes that are to be undone.
  const undos = events.slice(0, index).findLastIndex((past) => !isUndo(past)) + 1;
  const writes = undos < index ? "undo" : "force";
  const history = events.slice(0, undos);
  return { type: "rollback", actor, id: "rollback", to: data.to, writes, history, lastStep: event.step };
}

function isUndo({ type, data }: PastEvent): boolean {
  return (type === "call" && data.origin === "undo") || (type === "intent" && data.item !== undefined);
}

function answerOf({ code, result, message = "" }: Pick<EventData["call"], "code" | "result" | "message">): Answer {
  if (code === "in_doubt" || code === "timeout" || code === "too_large") {
    return { kind: "lost", code: code === "in_doubt" ? "timeout" : code, message };
  }
  if (code === "unavailable" || code === "circuit_open" || code === "cancelled")
    return { kind: "unsent", code, message };
  // The ledger has the value, so a text must not be parsed a second time.
  return answerWith(JSON.stringify(recordedResult(result) ?? null), { isError: code === "tool_error" });
}
