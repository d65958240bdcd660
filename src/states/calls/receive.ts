import { fitsIn, holdsInexactNumber, isJsonObject, type JsonObject, nestsDeeperThan } from "../../common/json.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";
import { type Draft, stateOf } from "../draft.js";
import type { CallInput } from "../inputs.js";
import { handBack, resumeMinion, spendMinionAttempt } from "../minions/calls.js";
import { hasMinionsAtWork, livePostOf } from "../minions/slots.js";
import { markUsed } from "../moves/timers.js";
import { failState } from "../moves/visits.js";
import { audienceOf, findTool, type Hidden } from "../offer/offer.js";
import { Tool } from "../offer/tools.js";
import { shorten } from "../reply.js";
import type { Job, Verdict, Visit } from "../run.js";
import { hasOpenWrite, isBusy, isInDoubt, visitOf } from "../status.js";
import { examine } from "./examine.js";
import { handOver, repeatsWrite } from "./hand-over.js";
import { conclude } from "./progress.js";

const LONGEST_TOOL_NAME = 200;

/** The front of the gate: is the tool on offer, is it this call's turn, and do the arguments fit? */
export function receiveCall(draft: Draft, input: CallInput): void {
  const oversize = whyTooLarge(input);
  if (oversize) {
    conclude(draft, newJob(input, {}), { outcome: "refused", code: "too_large", message: oversize });
    return;
  }

  const tool = findTool(draft, input.tool, audienceOf(input));
  if (mustWait(draft, input, tool)) {
    draft.emit({ type: "await_turn", id: input.id, isRepeat: repeatsWrite(draft.run, input) });
    return;
  }

  markUsed(draft);
  const given = isJsonObject(input.arguments) ? input.arguments : {};
  const lapsed = resumeMinion(draft, input);
  if (input.minion === undefined ? handOver(draft, input) : handBack(draft, input)) return;
  if (!(tool instanceof Tool)) {
    conclude(draft, newJob(input, given), notOffered(input.tool, tool));
    return;
  }

  const { call } = tool;
  const job: Job = {
    ...newJob(input, given),
    call: call.id || undefined,
    use: call.use,
    visit: visitOf(draft.run, call.state)?.serial ?? 0,
    writes: tool.writes,
    detached: tool.isPlainRead,
  };
  const verdict = tool.unavailable
    ? ({ outcome: "failure", code: "unavailable", message: tool.unavailable } as const)
    : (lapsed ?? misfit(draft, tool, input));
  if (verdict) conclude(draft, job, verdict);
  else examine(draft, job);
}

function newJob({ id, tool, actor, asOperator, minion, patient }: CallInput, given: JsonObject): Job {
  const name = shorten(tool, LONGEST_TOOL_NAME);
  return {
    id,
    origin: "caller",
    actor,
    tool: name,
    visit: 0,
    given,
    writes: false,
    detached: true,
    asOperator,
    minion,
    patient,
    // With these in place, the copies that fill them in keep one shape, which V8 makes much faster.
    call: undefined,
    use: undefined,
    facts: undefined,
    sends: undefined,
    batch: undefined,
  };
}

/** Hidden and unknown tools look alike to the caller. */
export function notOffered(name: string, { hidden }: Hidden): Verdict {
  const message = `${JSON.stringify(shorten(name, LONGEST_TOOL_NAME))} is not on offer now.`;
  return { outcome: "refused", code: "not_offered", message, cause: hidden };
}

function whyTooLarge({ arguments: args, oversize }: CallInput): string | undefined {
  if (nestsDeeperThan(args, LIMITS.argumentDepth)) {
    return `The arguments are nested deeper than ${LIMITS.argumentDepth} levels. Flatten them.`;
  }
  if (!oversize && fitsIn(LIMITS.argumentBytes, args)) return undefined;
  return `The arguments exceed ${formatMebibytes(LIMITS.argumentBytes)}. Send less in one call.`;
}

function mustWait(draft: Draft, input: CallInput, tool: Tool | Hidden): boolean {
  // The tool may be on offer by the time that the minions are done, as after steps.
  if (!(tool instanceof Tool))
    return isTurnTaken(draft) || (audienceOf(input) === "model" && hasMinionsAtWork(draft.run));
  const sends = tool.call.use !== undefined || tool.call.lookUps.length > 0;
  return !tool.isPlainRead && (isTurnTaken(draft) || (sends && !draft.gate.canSend));
}

/** A write that no process has under way holds the turn too, unless it is a person that the run waits for. */
function isTurnTaken({ run }: Draft): boolean {
  return isBusy(run) || (hasOpenWrite(run) && !isInDoubt(run) && run.frozen === undefined);
}

function misfit(draft: Draft, tool: Tool, { arguments: args, minion }: CallInput): Verdict | undefined {
  const { name, kind, state } = tool.call;
  const problems = !isJsonObject(args)
    ? ["they must be a JSON object"]
    : holdsInexactNumber(args)
      ? ["a number in them is too large to be passed on exactly, so send it as text"]
      : tool.arguments.problems(draft.gate.evaluator, args);
  if (!problems.length) return undefined;

  const message = `The arguments do not fit ${name}: ${problems.join("; ")}.`;
  const visit = kind === "submit" ? visitOf(draft.run, state) : undefined;
  if (!visit) return { outcome: "refused", code: "invalid_arguments", message };

  const post = livePostOf(draft.workflow, draft.run, minion);
  const left = post?.state.minion ? spendMinionAttempt(draft, post) : spendAttempt(draft, visit, message);
  return { outcome: "refused", code: "invalid_arguments", message: `${message} Attempts left: ${Math.max(left, 0)}.` };
}

/** Counts an invalid submission against the visit, and says how many more may come. */
function spendAttempt(draft: Draft, visit: Visit, message: string): number {
  const invalidSubmissions = (visit.invalidSubmissions ?? 0) + 1;
  const left = stateOf(draft.workflow, visit.state).maxAttempts - invalidSubmissions;
  draft.updateVisit(visit.serial, { invalidSubmissions });
  if (left <= 0) failState(draft, visit.state, { code: "invalid_output", message });
  return left;
}
