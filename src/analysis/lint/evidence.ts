import { groupBy } from "../../common/collections.js";
import { stateOf } from "../../states/index.js";
import { type Call, type Expression, ROOT, type State, type Workflow } from "../../workflow/index.js";
import type { Route } from "../../workflow/routes.js";
import { sourcesOf } from "../sources.js";
import { guardsOf } from "./guards.js";
import { activeAt, type Routes, reachable } from "./paths.js";
import { type Assignment, assignmentsOf } from "./values.js";

/** The names in scope that bring no outside fact by themselves. */
const HEARSAY = new Set(["vars", "args", "goal", "item"]);

/** Tells what a tool's result or a person stands behind from what rests on the model's word alone. */
export class Evidence {
  /** The assignments that a model can bring about unchecked. */
  readonly unbacked: readonly Assignment[];
  readonly #workflow: Workflow;
  readonly #routes: Routes;
  /** Variables that take an outside fact somewhere, or that only the file and `--var` give. */
  readonly #facts: Set<string>;
  readonly #freePaths = new Map<State, ReadonlySet<State>>();
  #freeRoutes: Routes = new Map();
  /** States that a run only ever enters on evidence. */
  #vouched = new Set<State>();

  constructor(workflow: Workflow, routes: Routes) {
    this.#workflow = workflow;
    this.#routes = routes;
    const assignments = assignmentsOf(workflow);
    this.#facts = new Set(Object.keys(workflow.vars));
    for (const { variable } of assignments) this.#facts.delete(variable);
    for (let known = -1; known < this.#facts.size + this.#vouched.size; ) {
      known = this.#facts.size + this.#vouched.size;
      for (const assignment of assignments) if (this.#backsAssignment(assignment)) this.#facts.add(assignment.variable);
      this.#sortRoutes();
    }
    this.unbacked = assignments.filter((assignment) => !this.#backsAssignment(assignment));
  }

  /** Whether a model can take a run from one state to the other without any check on the way. */
  leadsFreely(from: State, to: State): boolean {
    const reached = this.#freePaths.get(from) ?? reachable(this.#workflow, this.#freeRoutes, from);
    this.#freePaths.set(from, reached);
    return reached.has(to);
  }

  readsFact(expressions: readonly Expression[], call?: Call, except: ReadonlySet<string> = new Set()): boolean {
    const { names, variables } = sourcesOf(expressions, call);
    const isHearsay = (name: string) => HEARSAY.has(name) || (name === "result" && call?.kind === "submit");
    return !names.every(isHearsay) || variables.some((name) => this.#facts.has(name) && !except.has(name));
  }

  /** Whether a call goes through only with the consent of a tool, a person or a fact. */
  backsCall(call: Call): boolean {
    if (call.use !== undefined || call.approval || call.byOperator || call.lookUps.length > 0) return true;
    return guardsOf(call).some(({ that }) => this.readsFact([that], call));
  }

  #backsAssignment({ call, value }: Assignment): boolean {
    if (call.kind === "step" && this.#vouched.has(stateOf(this.#workflow, call.state))) return true;
    return this.backsCall(call) || this.readsFact(value.expressions, call);
  }

  #backsRoute({ kind, from, call, when }: Route): boolean {
    if (kind === "on_error" || (when && this.readsFact([when], call))) return true;
    return call ? this.backsCall(call) : from.steps.some(({ approval, require }) => approval || require.length > 0);
  }

  /** A route that nobody chooses passes on what stood behind its state. */
  #followsEvidence({ from, call, when, keywords }: Route): boolean {
    if (when || keywords || (call ? call.kind !== "step" : from.submit)) return false;
    return this.#vouched.has(from) || from.steps.some(({ use }) => use !== undefined);
  }

  #sortRoutes(): void {
    const free = [...this.#routes.values()].flat().filter((route) => !this.#backsRoute(route));
    const chosen = free.filter((route) => !this.#followsEvidence(route)).map(({ target }) => target);
    const open = new Set([ROOT, ...chosen].flatMap((name) => activeAt(stateOf(this.#workflow, name))));
    this.#freeRoutes = groupBy(free, ({ from }) => from);
    this.#vouched = new Set([...this.#workflow.states.values()].filter((state) => !open.has(state)));
  }
}
