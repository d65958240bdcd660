import { PawlError } from "../../common/errors.js";
import {
  type Approval,
  begin,
  type Gate,
  type Input,
  liveMinions,
  marksMissing,
  offer,
  type Run,
  textOf,
} from "../../states/index.js";
import { isClientTool } from "../../workflow/index.js";
import { decisionsOn } from "../decisions.js";
import {
  CONVERSATION,
  conversationMarksOf,
  type Played,
  play,
  playAll,
  playOn,
  withConversationMarks,
} from "../play.js";
import type { MemorySpending } from "../spending.js";
import type { Decision, Entry, Episode, Intervention, Marking, RecordedCall } from "./episode.js";
import { Evidence } from "./evidence.js";
import type { Names } from "./names.js";
import { RecordedTools } from "./recorded-tools.js";
import { isUnrecorded, type Unknowns } from "./unknowns.js";
import type { Finding, Refusal, Verdicts } from "./verdicts.js";

const actor = "replay";

interface Setting {
  /** Unlike an episode's id, it is sure to differ from that of every other episode that shares the `spending`. */
  readonly runId: string;
  readonly gate: Gate & { readonly spending: MemorySpending };
  readonly unknowns: Unknowns;
  readonly names: Names;
}

/** Takes one episode through the gate, whose evaluator is `unknowns`. */
export class EpisodeReplay {
  readonly #gate: Setting["gate"];
  readonly #episode: Episode;
  readonly #names: Names;
  readonly #unknowns: Unknowns;
  readonly #evidence: Evidence;
  /** The tools whose approvals the record has. Any other approval is taken as given at once. */
  readonly #decidedLater: ReadonlySet<string>;
  /** The replay's own minion for each recorded one. */
  readonly #minions = new Map<string, string>();
  readonly #refused: Refusal[] = [];
  readonly #newlyAllowed: Finding[] = [];
  readonly #observed: Finding[][] = [];
  readonly #unknown: number[] = [];
  #observedUnknown = 0;
  #run: Run;
  #now: number;

  constructor({ runId, gate, unknowns, names }: Setting, episode: Episode) {
    const { entries, startedAt: now, identity, goal, vars, model } = episode;
    this.#gate = gate;
    this.#episode = episode;
    this.#names = names;
    this.#unknowns = unknowns;
    this.#evidence = new Evidence(entries, names);
    this.#decidedLater = new Set(entries.filter((entry) => entry.type === "decision").map(({ tool }) => tool));
    this.#now = now;
    this.#run = playOn(
      { gate, now },
      begin(withConversationMarks(gate, episode.marks ?? []), {
        conversation: CONVERSATION,
        id: runId,
        now,
        actor,
        identity,
        goal,
        vars,
        model,
      }),
      this.#tools(),
    ).run;
  }

  /** Yields the time of each entry before it takes that entry, so that episodes can be interleaved. */
  *judgeAll(): Generator<number, Verdicts> {
    const { id, entries, leftOut = 0 } = this.#episode;
    for (const [position, entry] of entries.entries()) {
      yield entry.time;
      this.#catchUp(entry);
      this.#evidence.moveTo(position);
      if (entry.type === "call") this.#judge(this.#routed(entry));
      else this.#follow(entry);
      this.#evidence.noteEntry(entry);
    }
    return {
      id,
      calls: entries.filter(({ type }) => type === "call").length,
      leftOut,
      refused: this.#refused.sort((a, b) => a.call - b.call),
      newlyAllowed: this.#newlyAllowed,
      observed: this.#observed,
      observedUnknown: this.#observedUnknown,
      unknown: this.#unknown.sort((a, b) => a - b),
    };
  }

  #follow(entry: Entry): void {
    if (entry.type === "intervention") this.#intervene(entry);
    else if (entry.type === "marked" || entry.type === "unmarked") this.#inherit(entry);
    else if (entry.type === "decision") this.#decide(entry);
    else if (entry.type === "exchange" && entry.writes) this.#evidence.noteWrite();
    else if (entry.type === "minion_start") {
      const live = liveMinions(this.#gate.workflow, this.#run);
      const twin = live.find(({ state, index }) => state === entry.state && index === entry.index);
      if (twin) this.#minions.set(entry.minion, twin.id);
    } else if (entry.type === "minion_report") {
      const minion = this.#minions.get(entry.input.minion);
      if (minion) this.#run = this.#play(this.#run, { ...entry.input, minion }).run;
    }
  }

  /** Timers fire apart from the call, so that they stand even if it is refused. */
  #catchUp({ time }: Entry): void {
    if (time !== this.#now) {
      this.#now = time;
      this.#run = this.#play(this.#run, { type: "tick" }).run;
    }
    for (;;) {
      const asked = this.#run.approvals.find(
        ({ status, tool }) => status === "pending" && !this.#decidedLater.has(tool),
      );
      if (!asked) return;
      this.#run = this.#decided(this.#run, asked, true);
    }
  }

  #routed(call: RecordedCall): RecordedCall {
    if (!call.otherRoutes?.length) return call;
    const minion = this.#minions.get(call.minion ?? "");
    const audience = minion ? { minion } : call.asOperator ? "operator" : "model";
    const onOffer = offer({ gate: this.#gate, run: this.#run, now: this.#now }, audience).map(({ name }) => name);
    return { ...call, ...[call, ...call.otherRoutes].find(({ tool }) => onOffer.includes(tool)) };
  }

  #judge(call: RecordedCall): void {
    const { refusal, events } = this.#attempt(call) ?? {};
    if (!events) this.#unknown.push(call.number);
    else if (refusal) this.#refused.push(refusal);
    else {
      if (call.refusal) this.#newlyAllowed.push(findingOf(call, call.refusal));
      this.#noteObserved(call, events);
    }
  }

  /** Keeps what enforcing would change. It leaves out approvals, which a replay takes as given. */
  #noteObserved(call: RecordedCall, events: Played["events"]): void {
    if (!this.#gate.workflow.observes) return;
    const findings = events
      .flatMap(({ type, data }) => (type === "call" && data.origin === "caller" ? (data.observed ?? []) : []))
      .filter(({ code }) => code !== "approval_pending")
      .map((observation) => findingOf(call, observation));
    if (this.#unknowns.observedInDoubt) this.#observedUnknown++;
    else if (findings.length) this.#observed.push([...new Map(findings.map((one) => [one.rule, one])).values()]);
  }

  /** Undefined when the verdict can't be told. */
  #attempt(call: RecordedCall): { events: Played["events"]; refusal?: Refusal } | undefined {
    const unknowns = this.#unknowns;
    const wasLost = unknowns.lostTrack;
    if (wasLost && (call.relayed || call.native || this.#names.isEverOffered(call.tool))) return undefined;
    if (call.minion !== undefined && !this.#minions.has(call.minion)) return undefined;

    unknowns.inDoubt = unknowns.isMasked(call.arguments);
    unknowns.observedInDoubt = false;
    const takeBackSpends = this.#gate.spending.checkpoint();
    const played = this.#call(call);
    const refusal = refusalOf(call, played, unknowns);
    // Without a reply, the call would have waited for something that the record does not have.
    const isUnknown = !played.reply || unknowns.inDoubt || (refusal && unknowns.lostTrack && !wasLost);
    // Arguments that were not recorded fit no schema, so what the real ones led to can't be followed.
    if (refusal?.code === "invalid_arguments" && isUnrecorded(call.arguments)) unknowns.lostTrack = true;
    if (call.heldBack) unknowns.lostTrack = wasLost;
    if (call.heldBack || refusal) takeBackSpends();
    else this.#run = played.run;
    return isUnknown ? undefined : { events: played.events, refusal };
  }

  #call(call: RecordedCall): Played {
    const { number, tool, relayed, server, barred, asOperator, heldBack } = call;
    const minion = this.#minions.get(call.minion ?? "");
    const input: Input = {
      type: "call",
      id: call.job ?? `call-${number}`,
      tool,
      arguments: call.arguments,
      actor,
      relayed,
      server,
      native: call.native || isClientTool(this.#gate.workflow, tool) || undefined,
      barred,
      asOperator,
      minion,
    };
    let played = this.#play(this.#run, input, call);
    // The tool and each rule can ask for one approval.
    for (let left = this.#gate.workflow.rules.length + 1; left > 0; left--) {
      const { run, reply } = played;
      const asked = run.approvals.find(({ id }) => id === reply?.approval);
      if (!asked) break;
      played = this.#play(this.#decided(run, asked, heldBack !== "denied"), input, call);
    }
    return played;
  }

  #decide({ tool, approve }: Decision): void {
    const asked = this.#run.approvals.find((approval) => approval.status === "pending" && approval.tool === tool);
    if (!asked || approve === undefined) return;
    this.#run = this.#decided(this.#run, asked, approve);
  }

  #decided(run: Run, approval: Approval, approve: boolean): Run {
    return playAll({ gate: this.#gate, run, now: this.#now }, decisionsOn(approval, approve, actor), this.#tools()).run;
  }

  #inherit({ type, marks }: Marking): void {
    const before = conversationMarksOf(this.#run);
    const gate = withConversationMarks(
      this.#gate,
      type === "marked" ? [...before, ...marks] : marksMissing(before, marks),
    );
    this.#run = play({ gate, run: this.#run, now: this.#now }, { type: "tick" }, this.#tools()).run;
  }

  #intervene({ input }: Intervention): void {
    try {
      this.#run = this.#play(this.#run, input).run;
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      // Mostly the act has nothing to act on under this workflow. But a move that can't be made leaves the run astray.
      if ("to" in input && input.to !== undefined) this.#unknowns.lostTrack = true;
    }
  }

  #play(run: Run, input: Input, call?: RecordedCall): Played {
    return play({ gate: this.#gate, run, now: this.#now }, input, this.#tools(call));
  }

  #tools(call?: RecordedCall): RecordedTools {
    return new RecordedTools(this.#evidence, this.#unknowns, call);
  }
}

function refusalOf(call: RecordedCall, { reply, events }: Played, { lastFailure }: Unknowns): Refusal | undefined {
  if (reply?.outcome !== "refused" || !reply.code) return undefined;
  const { cause, rule } = events.find((event) => event.type === "call")?.data ?? {};
  const message = textOf(reply.result);
  // Why an expression has no value differs from call to call, as with the key that a map lacks.
  const reason = lastFailure && cause?.endsWith(lastFailure.message) ? JSON.stringify(lastFailure.source) : cause;
  return { ...findingOf(call, { code: reply.code, message, cause, rule }, reason), isNew: !wasRefused(call, message) };
}

function findingOf(
  call: RecordedCall,
  { code, message, cause, rule }: NonNullable<RecordedCall["refusal"]>,
  reason = cause,
): Finding {
  const { number, tool, arguments: args } = call;
  return {
    call: number,
    tool,
    arguments: args,
    code,
    message,
    cause,
    rule: rule ?? `pawl.${code}`,
    reason: reason ?? code,
  };
}

/** A log has no verdicts, but one that was made behind the gate has the refusal's words as the call's error. */
function wasRefused({ refusal, answer, isBriefed }: RecordedCall, message: string): boolean {
  if (refusal) return true;
  return isBriefed === true && answer?.kind === "result" && textOf(answer.result) === message;
}
