import Big from "big.js";
import { PawlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { begin, type Gate, type RunEvent, type Snapshot } from "../../states/index.js";
import type { Path } from "../../workflow/findings.js";
import { parseDuration } from "../../workflow/index.js";
import {
  CONVERSATION,
  conversationMarksOf,
  type Played,
  playAll,
  playOn,
  playUntil,
  withConversationMarks,
} from "../play.js";
import { MemorySpending } from "../spending.js";
import { identityOf } from "../written-caller.js";
import { inputsOf } from "./actions.js";
import { CannedTools } from "./canned-tools.js";
import { mismatches } from "./expectations.js";
import { type Answers, type Expectation, listOf, type Scenario, type Step, toolOf } from "./format.js";

/** Fixed, so that a scenario gives the same result on every day. */
const DEFAULT_START = "2030-01-01T12:00:00Z";

export interface Failure {
  /** The keys under the scenario. */
  readonly at: Path;
  readonly message: string;
  readonly expected?: Json;
  readonly actual?: Json;
  /** What the gate had to say, or how to mend the scenario. */
  readonly notes: readonly string[];
}

/** Plays one scenario. It stops at the first step that fails, since the later ones build on it. */
export function runScenario(sharedGate: Gate, scenario: Scenario, sharedAnswers: Answers | undefined): Failure[] {
  const tables = [scenario.answers, sharedAnswers];
  let at: Path = [];
  try {
    const { goal, vars, steps } = scenario;
    const now = Date.parse(scenario.now ?? DEFAULT_START);
    const gate = { ...sharedGate, spending: spendingBefore(scenario, now) };
    const identity = identityOf(scenario.caller);
    let tools = new CannedTools(gate.workflow, {}, tables);
    let played = playOn(
      { gate, now },
      begin(withConversationMarks(gate, scenario.marks ?? []), {
        conversation: CONVERSATION,
        id: "scenario",
        now,
        actor: "scenario",
        identity,
        goal,
        vars,
      }),
      tools,
    );
    let snapshot: Snapshot = { gate, run: played.run, now };

    for (const [index, step] of steps.entries()) {
      at = ["steps", index];
      const inputs = inputsOf(step, snapshot, `call-${index}`);
      // A step that only expects is about what came before it.
      if (inputs.length || step.wait) {
        tools = new CannedTools(gate.workflow, step, tables);
        const until = snapshot.now + (parseDuration(step.wait ?? "") ?? 0);
        played = inputs.length ? playAll(markedBy(step, snapshot), inputs, tools) : playUntil(snapshot, until, tools);
        if (toolOf(step) && !played.reply) throw stillWaiting();
        snapshot = { gate, run: played.run, now: until };
      }
      const failures = mismatches(expectationOf(step), { snapshot, reply: played.reply, sent: tools.sent });
      if (!failures.length) continue;
      return failures.map(({ at: keys, ...values }) => ({
        at: [...at, "expect", ...keys],
        message: `${keys.join(".")} is not as expected`,
        ...values,
        notes: notesOn(played),
      }));
    }
    return [];
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    return [{ at, message: error.message, notes: error.hint ? [error.hint] : [] }];
  }
}

function spendingBefore({ spent = [] }: Scenario, now: number): MemorySpending {
  const spending = new MemorySpending();
  for (const { rule, per = "", amount, ago = "0s" } of spent) {
    const time = now - (parseDuration(ago) ?? 0);
    spending.add({ rule, per: String(per), amount: new Big(amount), time, source: "earlier runs" });
  }
  return spending;
}

/** A step's `mark` stands for a call in another run of the conversation. */
function markedBy({ mark }: Step, snapshot: Snapshot): Snapshot {
  if (!mark) return snapshot;
  const marks = [...conversationMarksOf(snapshot.run), ...listOf(mark)];
  return { ...snapshot, gate: withConversationMarks(snapshot.gate, marks) };
}

/** A call that was only meant to set the scene must not be refused unnoticed. */
function expectationOf(step: Step): Expectation {
  const { error, fault, expect = {} } = step;
  if (!toolOf(step) || expect.code) return expect;
  return { outcome: error === undefined && !fault ? "success" : "failure", ...expect };
}

function stillWaiting(): PawlError {
  const hint = "Let the minions finish first, with steps such as `minion: submit`.";
  return new PawlError("refused", "This call would wait its turn.", { hint });
}

function notesOn({ events }: Played): string[] {
  return events.flatMap((event) => noteOn(event) ?? []);
}

function noteOn({ type, data }: RunEvent): string | undefined {
  if (type === "state_failed") return `The state ${data.state} failed: ${data.message}`;
  if (type === "frozen") return `The run was frozen: ${data.reason}`;
  if (type !== "call" || data.outcome === "success") return undefined;
  return [`${data.tool}: ${data.code}.`, data.message, data.cause && `(${data.cause})`].filter(Boolean).join(" ");
}
