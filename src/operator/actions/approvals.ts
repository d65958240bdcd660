import { runOf } from "../../runs/index.js";
import { signaturesLeft, unknownApproval } from "../../states/index.js";
import { runOfApproval, whileOpen } from "../inbox/races.js";
import { approvalOf } from "../inbox/waiting.js";
import type { RunRegistry } from "../run-registry.js";
import type { DecisionResult, PendingApproval } from "../types.js";
import { type Ending, type Input, resultOf } from "./operate.js";

export async function decide(registry: RunRegistry, input: Input<"decide">): Promise<DecisionResult> {
  const { approval: id, approve, asApprover, identity } = input;
  const stored = await runOfApproval(registry, id, asApprover ? identity : undefined);
  const attempt = approve ? "approval" : "denial";
  const after = await whileOpen(registry, { stored, item: { kind: "approval", id }, attempt }, () =>
    registry.withHost(stored, async (host) => {
      await host.operate(input);
      return host.view.run.approvals.find((approval) => approval.id === id);
    }),
  );
  const tool = runOf(stored).approvals.find((approval) => approval.id === id)?.tool;
  const more = after?.status === "pending" ? ` It waits for ${signaturesLeft(after)} more.` : "";
  const ending: Ending = { outcome: "success", message: `${approve ? "Approved" : "Denied"} ${tool}.${more}` };
  return asApprover ? ending : resultOf(registry, stored, ending);
}

/** A pending approval with nothing masked. It is given out only once the ledger has recorded who asked. */
export async function reveal(registry: RunRegistry, input: Input<"reveal">): Promise<PendingApproval> {
  const { approval: id } = input;
  const stored = await runOfApproval(registry, id);
  return whileOpen(registry, { stored, item: { kind: "approval", id }, attempt: "request" }, () =>
    registry.withHost(stored, async (host) => {
      const approval = (await host.peek()).run.approvals.find((candidate) => candidate.id === id);
      if (!approval) throw unknownApproval(id);
      await host.operate(input);
      return { ...approvalOf(stored, approval), hidden: false };
    }),
  );
}
