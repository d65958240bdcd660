// What the commands and the terminal view both say of a run. None of it has been through `printable` yet.
import { LOCAL } from "../common/identity.js";
import type { ModelWait, OfRun, PendingApproval, RunDetail, WriteInDoubt } from "../operator/client.js";
import { describeTries } from "../operator/describe/model-waits.js";
import { describeSigners } from "../operator/describe/signers.js";
import { localTime } from "./style.js";

/** By label. One that is null or empty is not shown. */
export type Facts = Readonly<Record<string, string | null>>;

export function runFacts(run: RunDetail): Facts {
  return {
    Run: run.id,
    Name: run.name,
    Workflow: run.workflow,
    Status: run.status,
    State: run.state.join(", "),
    Step: String(run.step),
    Started: localTime(run.createdAt),
    Changed: localTime(run.updatedAt),
    Caller: run.caller.id === LOCAL.id ? null : (run.caller.name ?? run.caller.id),
    Goal: run.goal,
    Marks: run.marks.join(", "),
    Frozen: run.frozen,
    // An older daemon does not send them.
    "Waiting for": (run.modelWaits ?? []).map(describeModelWait).join(" "),
    "Last error": run.error && `${run.error.code}: ${run.error.message}`,
  };
}

/** `howToReveal` is the command or key that shows what is hidden. */
export function approvalFacts(approval: PendingApproval, howToReveal: string): Facts {
  // An older daemon does not send `mayReveal`.
  const reading = approval.mayReveal === false ? "Only an operator can read it." : `To read it, ${howToReveal}`;
  return {
    Approval: approval.id,
    Run: runAndWorkflow(approval),
    Tool: toolAndUse(approval),
    Caller: approval.caller === LOCAL.id ? null : approval.caller,
    Message: approval.message,
    Warning: approval.hidden ? `Part of this call is hidden, as it looks like a secret. ${reading}` : null,
    "Asked of": approval.by === "user" ? "the user; you may decide for them" : describeSigners(approval),
    Expires: localTime(approval.expiresAt),
  };
}

export function doubtFacts(doubt: WriteInDoubt): Facts {
  const { id, sentAt, reason } = doubt;
  return {
    "In doubt": id,
    Run: runAndWorkflow(doubt),
    Tool: toolAndUse(doubt),
    Sent: sentAt && localTime(sentAt),
    Why: reason,
  };
}

export function resolveCommand({ run, id }: WriteInDoubt): string {
  return `pawl resolve ${run} --write ${id} --done (or --not-done)`;
}

export function runAndWorkflow({ run, runName, workflow }: OfRun): string {
  return `${runName ?? run} of ${workflow}`;
}

function toolAndUse({ tool, use }: { tool: string; use: string | null }): string {
  return use && use !== tool ? `${tool} (${use})` : tool;
}

function describeModelWait(wait: ModelWait): string {
  return `The model ${wait.model}, in ${wait.state}, since ${localTime(wait.since)}. ${describeTries(wait)}`;
}
