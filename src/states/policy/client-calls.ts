import { stopOf } from "../../workflow/index.js";
import type { Snapshot } from "../model/gate.js";
import type { CallInput } from "../model/inputs.js";
import { unsent, withSends } from "../model/job.js";
import { statusOf } from "../model/status.js";
import { type Decision, decide, newJob } from "./decide.js";
import { clientToolsOnOffer } from "./offer.js";

/** Some clients set no limit of their own, and would keep a stuck agent at work for ever. */
const MOST_STOPS_REFUSED = 3;

/** Of the answers of several tools, the one that leaves the call the best chance counts. */
const BEST_FIRST: readonly Decision["is"][] = ["allow", "needs_facts", "needs_turn", "needs_approval"];

/**
 * Decides a call of one of the client's own tools. A hook names it as `server.tool`, and it passes if any offered tool
 * that uses it allows it. Under an offered name, it is that tool's alone.
 */
export function decideClientCall(snapshot: Snapshot, input: CallInput): Decision {
  const users = clientToolsOnOffer(snapshot).filter(({ call }) => call.use === input.tool);
  if (input.tool === stopOf(snapshot.gate.workflow) && (!users.length || mayAlwaysStop(snapshot))) {
    return { is: "allow", job: withSends(newJob(input, {}), [unsent({}, { outcome: "success" })]), approvals: [] };
  }
  const decisions = users.map(({ call }) => decide(snapshot, { ...input, tool: call.name }));
  const best = BEST_FIRST.flatMap((is) => decisions.filter((decision) => decision.is === is));
  return best[0] ?? withEveryReason(decisions) ?? decide(snapshot, input);
}

function mayAlwaysStop({ gate, run }: Snapshot): boolean {
  return statusOf(gate.workflow, run) !== "active" || (run.stopsRefused ?? 0) >= MOST_STOPS_REFUSED;
}

/** The first denial, with the messages of all, since meeting any one tool's rules would do. */
function withEveryReason(decisions: readonly Decision[]): Decision | undefined {
  const denials = decisions.filter((decision) => decision.is === "deny");
  const [first] = denials;
  if (!first) return undefined;
  const denial = { ...first.denial, message: [...new Set(denials.map((one) => one.denial.message))].join("\n") };
  return { is: "deny", denial, job: { ...first.job, sends: [unsent(first.job.given, denial)] } };
}
