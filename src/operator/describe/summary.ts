import { isJsonObject, type Json } from "../../common/json.js";
import type { FoundCall } from "../types.js";
import { type CallFacts, subjectOf } from "./coding.js";
import { describeCut, excerptOf, type MaybeCut } from "./excerpts.js";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad" | "cold";

/** What an icon stands for. The view chooses the picture. */
export type Icon =
  | "alert"
  | "approved"
  | "command"
  | "denied"
  | "edit"
  | "end"
  | "failure"
  | "frozen"
  | "look_up"
  | "message"
  | "minion"
  | "move"
  | "question"
  | "refusal"
  | "repeat"
  | "reveal"
  | "rollback"
  | "saved"
  | "send"
  | "start"
  | "success"
  | "undo"
  | "unknown"
  | "variables"
  | "void"
  | "wait";

/** An event in a few words: `verb`, then the tool or state that it is about, then `detail` as far as there is room. */
export interface Summary {
  readonly icon: Icon;
  readonly tone?: Tone;
  readonly verb?: string;
  readonly name?: string;
  readonly code?: string;
  /** The rule that refused it. */
  readonly rule?: string;
  /** What the rules that are only observed would have done. */
  readonly observed?: string;
  /** What a later rollback did with this write. */
  readonly fate?: { readonly label: string; readonly tone: Tone };
  /** Whether the ledger cut part of the event. */
  readonly isCut?: boolean;
  readonly detail?: string;
}

export const OUTCOME_LOOKS = {
  success: { icon: "success", tone: "good" },
  failure: { icon: "failure", tone: "bad" },
  refused: { icon: "refusal", tone: "bad" },
  running: { icon: "wait", tone: "warn" },
} as const;

const VERBS = { success: "Called", failure: "Failed", refused: "Refused", running: "Held" };

export const ENDING_TONES = { succeeded: "good", failed: "bad", cancelled: "neutral" } as const;

export type Look = Pick<Summary, "icon" | "tone" | "verb">;

/** How a call ended, in the same words in a run's timeline and among the hits of a search. */
export function lookOfCall({
  outcome,
  undoes,
  native,
  inDoubt,
}: Pick<FoundCall, "outcome" | "undoes" | "native" | "inDoubt">): Look {
  const look = OUTCOME_LOOKS[outcome];
  if (undoes !== undefined) {
    if (outcome === "success") return { icon: "undo", tone: "warn", verb: `Undid step ${undoes} with` };
    return { ...look, verb: `${inDoubt ? "Unsure of the undo of" : "Failed to undo"} step ${undoes} with` };
  }
  // A write in doubt may well have happened, so it must not read as one that failed.
  if (inDoubt) return { ...look, verb: "Unsure of" };
  // The client performs its own tools, and Pawl does not learn how they end.
  return { ...look, verb: native && outcome === "success" ? "Allowed" : VERBS[outcome] };
}

export function wouldHave({ rule, code }: { rule: string; code: string }): string {
  return `${rule} would have ${code === "approval_pending" ? "asked" : "refused"}`;
}

export function glimpse(value: Json): string {
  if (!isJsonObject(value)) return JSON.stringify(value);
  return Object.entries(value)
    .map(([name, inner]) => `${name}: ${JSON.stringify(inner)}`)
    .join(", ");
}

/** A call's arguments, with a command line or a path as a person would write it. */
export function glimpseOfCall(call: CallFacts & MaybeCut): string {
  const excerpt = excerptOf(call, "arguments");
  if (excerpt) return `arguments ${describeCut(excerpt.bytes)}`;
  const subject = subjectOf(call);
  if (!subject) return glimpse(call.arguments);
  return [`${subject.kind === "command" ? "$ " : ""}${subject.text}`, glimpse(subject.rest)]
    .filter(Boolean)
    .join(" · ");
}
