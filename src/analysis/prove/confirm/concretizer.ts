import { type Identity, LOCAL } from "../../../common/identity.js";
import { type Json, toText } from "../../../common/json.js";
import { type Advance, type CallInput, type Job, ownerOf } from "../../../states/index.js";
import { isClientTool } from "../../../workflow/index.js";
import { decisionsOn } from "../../decisions.js";
import { REFUSALS } from "../explore/counters.js";
import { slotAt } from "../explore/minions.js";
import type { Move } from "../explore/move.js";
import type { Step } from "../explore/nodes.js";
import type { Supplied } from "../explore/symbolic-inputs.js";
import { ACTOR, answerFor, refusedCall } from "../inputs.js";
import type { Term } from "../symbolic/terms.js";
import { giveAnswer } from "./answers.js";
import type { Assignment } from "./assignment.js";
import type { ConcreteRun } from "./concrete-run.js";
import { endMinion, nameOf } from "./minions.js";
import { makePlainMove } from "./plain-moves.js";
import { tellBeginning, tellCaller, tellEnding, withArguments } from "./story.js";

const MOST_REFUSALS = 10_000;

/** Makes the moves of an explored run again, with the values that were found for its unknowns. */
export class Concretizer {
  /** Each call of the model, and the steps that answered its look-ups, to be made again once it is approved. */
  readonly #calls = new Map<string, { input: CallInput; lookUps: Step[] }>();

  constructor(
    private readonly concrete: ConcreteRun,
    private readonly assignment: Assignment,
  ) {}

  take(step: Step): void {
    const { concrete } = this;
    const { move, supplied } = step;
    const id = `call-${step.depth}`;
    this.#leadUpTo(step, id);
    switch (move.type) {
      case "begin":
        this.#begin(supplied);
        break;
      case "caller changes": {
        const identity = this.#identityOf(supplied, ownerOf(concrete.run));
        concrete.give(
          { type: "identify", identity, actor: ACTOR },
          `A request comes with a new token. ${tellCaller(identity)}`,
        );
        break;
      }
      case "call":
        this.#call(step, move, id);
        break;
      case "looked up":
        this.#calls.get(move.job.id)?.lookUps.push(step);
        this.#getApproval(step, move.job.id, this.#answerLookUps(move.job, step, true));
        break;
      case "answer":
      case "resolve":
        giveAnswer(concrete, move, this.#valueOf(supplied.value));
        break;
      case "minion fails":
      case "minion finishes":
      case "minion deadline":
        endMinion(concrete, move);
        break;
      default:
        makePlainMove(concrete, move, id);
    }
  }

  /** Brings about the time and the count of refusals that the step took for given. */
  #leadUpTo({ supplied, circumstances }: Step, id: string): void {
    const { concrete } = this;
    const time = supplied.now ? Number(this.#valueOf(supplied.now)) : concrete.now;
    if (time > concrete.now) concrete.passTime(time, `It is now ${new Date(time).toISOString()}.`);

    const refusals = Math.min(circumstances.counters[REFUSALS] ?? 0, MOST_REFUSALS);
    if (!refusals) return;
    concrete.story.push(`The model makes ${refusals} calls in a row that are refused.`);
    for (let count = concrete.run.refusalsInARow; count < refusals; count++) concrete.give(refusedCall(id));
  }

  #identityOf({ caller = {} }: Supplied, before: Identity): Identity {
    const values = Object.fromEntries(Object.entries(caller).map(([field, term]) => [field, this.#valueOf(term)]));
    return { ...before, ...values, name: typeof values.name === "string" ? values.name : null };
  }

  #begin(supplied: Supplied): void {
    const { value, vars: terms = {} } = supplied;
    const identity = supplied.caller && this.#identityOf(supplied, LOCAL);
    const { concrete } = this;
    const goal = toText(this.#valueOf(value));
    const vars = Object.fromEntries(Object.entries(terms).map(([name, term]) => [name, this.#valueOf(term)]));
    const words = (states: string[]) =>
      [tellBeginning(states, goal, vars), identity ? tellCaller(identity) : []].flat().join(" ");
    concrete.begin({ id: "story", now: concrete.now, actor: ACTOR, identity, goal, vars }, words);
  }

  #call(step: Step, { name, use, call, fits, seat }: Move & { type: "call" }, id: string): void {
    const { concrete } = this;
    const args = fits ? this.#valueOf(step.supplied.value) : null;
    const asOperator = call?.byOperator;
    const minion = seat && slotAt(concrete.run, seat)?.minion;
    const native = isClientTool(concrete.workflow, use) || undefined;
    const input: CallInput = {
      type: "call",
      id,
      tool: name,
      arguments: args,
      actor: ACTOR,
      asOperator,
      minion,
      native,
    };
    const caller = seat ? nameOf(concrete, seat) : asOperator ? "An operator" : "The model";
    const words = `${caller} calls ${name}${fits ? withArguments(args) : " with arguments that do not fit"}.`;
    this.#calls.set(id, { input, lookUps: [] });
    this.#getApproval(step, id, concrete.give(input, words));
  }

  #answerLookUps(other: Job, { supplied }: Step, isTold: boolean): Advance | undefined {
    const { job, requests = [] } = this.concrete.counterpart(other) ?? {};
    if (!job || !requests.length) return undefined;
    const found = requests.map((request, index) => {
      const { ending = "success", value } = supplied.lookUps?.[index] ?? supplied.lookUps?.at(-1) ?? {};
      return { ...request, ending, value: this.#valueOf(value) };
    });
    const answers = found.map(({ use, arguments: args, ending, value }) => ({
      use,
      arguments: args,
      answer: answerFor(ending, JSON.stringify(value)),
    }));
    const words = found.map(({ use, ending, value }) => tellEnding(`The look-up of ${use}`, ending, value));
    return this.concrete.give({ type: "looked_up", job, answers }, isTold ? words.join(" ") : "");
  }

  /** The explored run had this call approved beforehand. Here it is asked for, approved and made again. */
  #getApproval({ usedApproval }: Step, id: string, first: Advance | undefined): void {
    const { concrete } = this;
    const call = this.#calls.get(id);
    let outcome = first;
    // The tool and each rule can ask for one approval.
    for (let left = concrete.workflow.rules.length + 1; usedApproval && call && left > 0; left--) {
      const [approval] =
        outcome?.effects.flatMap((effect) => (effect.type === "reply" && effect.reply.approval) || []) ?? [];
      const asked = concrete.run.approvals.find((one) => one.id === approval);
      if (!asked) return;
      const decisions = decisionsOn(asked, true, ACTOR);
      for (const input of decisions) concrete.give(input);
      const who = decisions.length > 1 ? `${decisions.length} people approve` : "A person approves";
      outcome = concrete.give(call.input, `${who} it, and the same call is made again.`);
      for (const step of call.lookUps) {
        if (step.move.type === "looked up") outcome = this.#answerLookUps(step.move.job, step, false) ?? outcome;
      }
    }
  }

  #valueOf(term: Term | undefined): Json {
    return term ? this.assignment.valueOf(term) : {};
  }
}
