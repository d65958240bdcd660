import { objectOf } from "../../common/json.js";
import { propertiesOf, requiredBy } from "../arguments.js";
import type { Expression, Template } from "../expressions/index.js";
import type { Path } from "../findings.js";
import type { Bindings, Call, Change, Each, Rule, State, Workflow } from "../model.js";
import { picks } from "../selector.js";
import { ITEM, type Read, type Sink, Tracer, under, within } from "./tracer.js";

/** What a workflow does with the values that one call brings in, also later on through `let`, `with` and variables. */
export interface CallReads {
  readonly arguments: Read[];
  readonly result: Read[];
  /** By `server.tool`. */
  readonly lookUps: Map<string, Read[]>;
}

const byWorkflow = new WeakMap<Workflow, ReadCollector>();
const noReads = (): CallReads => ({ arguments: [], result: [], lookUps: new Map() });

export function readsOf(workflow: Workflow, { id, use }: Pick<Call, "id" | "use">): CallReads {
  if (!id && (use === undefined || !workflow.rules.length)) return noReads();
  const collector = byWorkflow.get(workflow) ?? new ReadCollector(workflow);
  byWorkflow.set(workflow, collector);
  return collector.reads.get(id) ?? { ...noReads(), arguments: collector.argumentsReadByRules(use) };
}

type Site = Expression | Template | undefined;

class ReadCollector {
  readonly reads = new Map<string, CallReads>();
  readonly #workflow: Workflow;
  readonly #tracer = new Tracer();
  /** For each variable, the ways to follow a read of it into a `set`. */
  readonly #setters = new Map<string, ((read: Read) => void)[]>();
  readonly #variableReads: Read[] = [];
  readonly #argumentsByRule = new Map<Rule, Read[]>();

  constructor(workflow: Workflow) {
    this.#workflow = workflow;
    for (const { that, else: text, at } of workflow.invariants) this.#visit([that, text], [...at, "that"], this.#inRun);
    for (const rule of workflow.rules) this.#visitRule(rule);
    for (const state of workflow.states.values()) this.#visitState(state);
    for (const call of workflow.calls.values()) this.#visitCall(call);
    // The list grows while it is walked, when one variable is set from another.
    for (const read of this.#variableReads) {
      const [name, ...path] = read.path;
      const setters = typeof name === "string" ? this.#setters.get(name) : [...this.#setters.values()].flat();
      for (const follow of setters ?? []) follow({ ...read, path });
    }
  }

  /** What the rules that may pick this tool read of its arguments. */
  argumentsReadByRules(use: string | undefined): Read[] {
    return [...this.#argumentsByRule].flatMap(([{ selector }, reads]) => (picks(selector, use) ? reads : []));
  }

  readonly #inRun: Sink = (name, read) => {
    if (name === "vars" && read.path.length) this.#variableReads.push(read);
  };

  #visit(sites: readonly Site[], at: Path, sink: Sink): void {
    for (const site of sites) {
      if (site && "ast" in site) this.#tracer.expression(site.ast, { path: [], use: "test", at }, sink);
      else if (site) this.#tracer.template(site, { path: [], use: "copy", at }, sink);
    }
  }

  /** Adds `item` to a scope, as an element of the list that `each` goes over. */
  #withItem(each: Each | undefined, at: Path, outer: Sink): Sink {
    if (!each) return outer;
    const sink: Sink = (name, read) =>
      name === "item" ? this.#tracer.template(each.in, under(ITEM, read), outer) : outer(name, read);
    sink("item", { path: [], use: "copy", at });
    return sink;
  }

  #visitRule(rule: Rule): void {
    const reads: Read[] = [];
    this.#argumentsByRule.set(rule, reads);
    const sink: Sink = (name, read) => (name === "args" ? reads.push(read) : this.#inRun(name, read));
    for (const { that, else: text, at } of rule.require) this.#visit([that, text], [...at, "that"], sink);
    const { quota } = rule;
    if (quota) this.#visit([quota.per, quota.amount, quota.else], quota.at, sink);
    this.#visit([rule.approval?.when, rule.approval?.message], [...rule.at, "approval"], sink);
  }

  #visitState({ instructions, next, minion, at }: State): void {
    const sink = this.#withItem(minion?.each, at, this.#inRun);
    for (const { when, text } of instructions) this.#visit([when, text], [...at, "instructions"], sink);
    for (const edge of next) this.#visit([edge.when], [...edge.at, "when"], this.#inRun);
  }

  #visitCall(call: Call): void {
    const reads = noReads();
    this.reads.set(call.id, reads);
    const at = (key: string) => [...call.at, key];
    const minionEach = this.#workflow.states.get(call.state)?.minion?.each;
    const results = call.kind === "submit" ? reads.arguments : reads.result;

    const inCall: Sink = (name, read) => {
      const lookUp = call.lookUps.find((one) => one.name === name);
      const definition = call.let[name];
      if (name === "args") this.#readArguments(call.with, read, reads, perItem);
      else if (name === "result") results.push(read);
      else if (lookUp) reads.lookUps.get(lookUp.use)?.push(...(lookUp.each ? ofItemResult(read) : [read]));
      else if (definition) this.#tracer.template(definition, read, perItem);
      else this.#inRun(name, read);
    };
    const perItem = this.#withItem(call.each ?? minionEach, call.at, (name, read) => inCall(name, read));
    const isBatch = Boolean(call.kind === "submit" ? minionEach : call.each);
    const afterAll: Sink = (name, read) => {
      if (name === "result" && isBatch) results.push(...ofItemResult(read));
      else perItem(name, read);
    };

    for (const { use } of call.lookUps) reads.lookUps.set(use, []);
    for (const lookUp of call.lookUps)
      this.#visit(Object.values(lookUp.with), lookUp.at, this.#withItem(lookUp.each, lookUp.at, perItem));
    for (const { that, else: text, at } of call.require) this.#visit([that, text], [...at, "that"], perItem);
    for (const read of this.argumentsReadByRules(call.use)) inCall("args", read);
    const sites: Record<string, Site[]> = {
      when: [call.when],
      description: [call.description],
      with: Object.values(call.with),
      approval: [call.approval?.when, call.approval?.message],
      failed_when: [call.failedWhen],
      undo: Object.values(call.undo?.with ?? {}),
    };
    for (const [key, list] of Object.entries(sites)) this.#visit(list, at(key), perItem);
    this.#visit([call.show], at("show"), afterAll);
    this.#visitChange(call.onSuccess, call.at, afterAll);
    if (call.onFailure) this.#visitChange(call.onFailure, at("on_failure"), afterAll);
    reads.result.push(...readsByOutput(call));
  }

  /** A bound argument's value comes from its expression in `with`, and any other from the caller. */
  #readArguments(bound: Bindings, read: Read, reads: CallReads, sink: Sink): void {
    reads.arguments.push(read);
    for (const [name, template] of Object.entries(bound)) {
      const part = within(name, read);
      if (part) this.#tracer.template(template, part, sink);
    }
  }

  #visitChange({ set, goto }: Change, at: Path, sink: Sink): void {
    for (const edge of goto) this.#visit([edge.when], [...edge.at, "when"], sink);
    for (const [name, template] of Object.entries(set)) {
      const follow = (read: Read) => this.#tracer.template(template, read, sink);
      this.#setters.set(name, [...(this.#setters.get(name) ?? []), follow]);
      // A variable keeps the type that it starts with, which says what its value is taken for.
      const starting = this.#workflow.vars[name] ?? null;
      const use = typeof starting === "string" ? "text" : typeof starting === "object" ? "copy" : "test";
      follow({ path: Array.isArray(starting) ? [ITEM] : [], use, at: [...at, "set", name] });
    }
  }
}

/** Under `each`, the results come as a list of `{item, outcome, result}`. */
function ofItemResult(read: Read): Read[] {
  const [element, field, ...path] = read.path;
  return element === ITEM && field === "result" ? [{ ...read, path }] : [];
}

function readsByOutput({ output, at }: Call): Read[] {
  if (!output) return [];
  const { type, items } = output.json;
  const read: Read = { path: [], use: type === "string" ? "text" : "test", at: [...at, "output"] };
  const ofFields = (schema = output.json) =>
    [...propertiesOf(schema), ...requiredBy(schema)].map((name) => under(name, read));
  if (type === "array") return [read, ...ofFields(objectOf(items))].map((one) => under(ITEM, one));
  return type === "object" || type === undefined ? ofFields() : [read];
}
