import { jsonTypeOf } from "../../../common/json.js";
import type { Job, Run } from "../../../states/index.js";
import { type Call, type Claim, passesThrough, type Template, usesOf, type Workflow } from "../../../workflow/index.js";
import { type Memory, toolsIn } from "../monitor.js";
import { JSON_VALUE, kindsNamed } from "../symbolic/domain.js";
import type { Batches } from "../symbolic/evaluator.js";
import type { Known } from "../symbolic/facts.js";
import { Terms } from "../symbolic/terms.js";
import { Catalogs } from "./catalogs.js";
import type { Focus } from "./focus.js";
import { sampleUses } from "./minions.js";
import { Reachability } from "./reachability.js";
import { isOfUnknownLength, simplified } from "./simplified.js";

/** The space that one search goes through: all that stays the same while it explores a claim. */
export interface Space {
  /** As `simplified` gives it. */
  readonly workflow: Workflow;
  readonly claim: Claim;
  /** Those that the claim names. */
  readonly tools: readonly string[];
  readonly focus: Focus;
  readonly catalogs: Catalogs;
  readonly batches: Batches;
  /** The values in `set` that a blind focus does not evaluate, each with the kinds that its variable can hold. */
  readonly unread: ReadonlyMap<Template, number>;
  readonly terms: Terms;
  readonly reachability: Reachability;
  /** Whether a claimed tool may be reached after a state failure. */
  readonly recovers: boolean;
  readonly stepUses: ReadonlySet<string | undefined>;
  readonly batchSteps: readonly Call[];
  /** These two may be true for a mere word in a text, which costs only time. */
  readonly readsError: boolean;
  readonly readsClock: boolean;
  /** Whether the workflow or the claim does. */
  readonly readsCaller: boolean;
  readonly callerApprovals: boolean;
}

/** Stands for every real run that its facts allow. */
export interface Situation {
  readonly run: Run;
  readonly known: Known;
  readonly memory: Memory;
  /** Plain reads and notifications under way, which a run does not store. */
  readonly detached: readonly Job[];
  /** The look-ups that each job waits for. */
  readonly lookUps: ReadonlyMap<string, readonly LookUpRequest[]>;
}

export type LookUpRequest = { readonly use: string; readonly arguments: Run["vars"] };

export function spaceOf(written: Workflow, claim: Claim, focus: Focus): Space {
  const workflow = simplified(written);
  const calls = [...written.calls.values()];
  const tools = toolsIn(claim);
  const reachability = new Reachability(workflow, claim.calls);
  const text = JSON.stringify(written.definition);
  return {
    workflow,
    claim,
    tools,
    focus,
    catalogs: new Catalogs(workflow, [...tools, ...[...workflow.states.values()].flatMap(sampleUses)]),
    batches: batchesOf(workflow, claim),
    unread: unreadOf(written, focus),
    terms: new Terms(),
    reachability,
    recovers: reachability.recovers(),
    stepUses: new Set(calls.flatMap(({ kind, use }) => (kind === "step" ? [use] : []))),
    batchSteps: calls.filter(({ each }) => each),
    readsError: /(?<!on_)error/.test(text),
    readsClock: /now\b/.test(text),
    readsCaller: written.readsCaller || /caller\b/.test(JSON.stringify(claim.written)),
    callerApprovals:
      written.rules.some(({ approval }) => approval) || calls.some(({ kind, approval }) => kind !== "step" && approval),
  };
}

function unreadOf(workflow: Workflow, { isBlind, names }: Focus): Map<Template, number> {
  const changes = isBlind
    ? [...workflow.calls.values()].flatMap(({ onSuccess, onFailure }) => [onSuccess, onFailure])
    : [];
  const values = changes.flatMap((change) => Object.entries(change?.set ?? {}));
  return new Map(
    values.flatMap(([name, value]) => (names.has(name) ? [] : [[value, kindsOfVariable(workflow, name)]])),
  );
}

export function kindsOfVariable({ vars }: Workflow, name: string): number {
  const starting = vars[name] ?? null;
  return starting === null ? JSON_VALUE : kindsNamed(jsonTypeOf(starting));
}

function batchesOf(workflow: Workflow, claim: Claim): Batches {
  const tools = toolsIn(claim);
  // Any call may come to wait for a person, and so send notify.
  const bears = (uses: readonly string[]) => tools.some((use) => uses.includes(use) || use === workflow.notify?.use);
  const mostItems = new Map<Template, number>();
  for (const call of workflow.calls.values()) {
    for (const { each, use } of [call, ...call.lookUps]) {
      if (!each) continue;
      const isCalls = each === call.each;
      if (bears(isCalls ? usesOf(call) : [use ?? ""])) {
        if (isOfUnknownLength(each.in)) mostItems.set(each.in, itemsToBreak(claim));
      } else if (isOfUnknownLength(each.in) || (isCalls && call.maxCalls === undefined)) {
        // All that is seen of such a batch is that it takes time, and its results, which are blurred.
        mostItems.set(each.in, 1);
      }
    }
  }
  for (const state of workflow.states.values()) {
    if (!state.minion?.each) continue;
    const passed = tools.filter((use) => passesThrough(workflow, state, use));
    const isCounted = claim.kind === "at_most" || claim.kind === "only_after";
    // A minion calls when it likes and changes no variable, so one is enough where calls are judged one by one.
    const needsMany = isCounted && bears([...passed, ...[...state.tools.values()].flatMap(usesOf)]);
    mostItems.set(state.minion.each.in, needsMany ? itemsToBreak(claim) : 1);
  }
  return { lists: [...mostItems.keys()], mostItems: (list) => mostItems.get(list) ?? 0 };
}

/** If a batch can break the claim, it can with this many of its items. */
function itemsToBreak(claim: Claim): number {
  if (claim.kind === "at_most") return Math.max(claim.count + 1, 2);
  return claim.kind === "only_after" ? 3 : 2;
}
