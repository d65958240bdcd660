import { grantsRight, isCommand } from "../../workflow/shell.js";
import type { Snapshot } from "./gate.js";
import { callOf, type Job, type Send } from "./job.js";

/**
 * Whether a send is a confined command without a network. Such a command ends with its call or with Pawl, and all that
 * it did is on the disk for the next one to see, so its outcome is never in doubt.
 */
export function isLocalCommand({ gate: { workflow } }: Snapshot, job: Job, send: Send): boolean {
  if (!isCommand(workflow, send.use)) return false;
  // A computed list counts even when it comes out empty, so that a proof need not know its value.
  const call = callOf(workflow, job);
  return !grantsRight(call.with.network?.source) && !grantsRight(send.arguments.network);
}
