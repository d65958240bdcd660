import { PawlError } from "../common/errors.js";
import {
  fitsIn,
  isJsonObject,
  type Json,
  type JsonObject,
  nestsDeeperThan,
  objectOf,
  parseJson,
} from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import type { Answered, CallOptions, RunHost, Runs, RunView } from "../runs/index.js";
import { type Code, DONE, type OfferedTool, type RuleRef, textOf, textReply, updatesOwner } from "../states/index.js";
import type { ToolResult } from "../workflow/index.js";
import { forClients } from "../workflow/index.js";
import { Briefer, briefingsDiffer, type Occasion } from "./briefing/briefer.js";
import { hasSchedulingHint, withoutSchedulingHint } from "./client-quirks.js";
import { type Notify, RelayedClient } from "./relayed/index.js";
import { toResult } from "./results.js";
import { LOCAL_OWNER, RunChoice, type RunChoiceOptions } from "./run-choice.js";
import { ListTracker } from "./tool-list.js";
import { CALL, callTool, START, STATUS, startTool, statusTool, type View, whyMisshapen } from "./views.js";

export interface ConnectionOptions extends RunChoiceOptions {
  readonly view: View;
  /** Leaves `structuredContent` in a result that has a briefing. */
  readonly keepStructured?: boolean;
  /** Whether hooks tell the connection's chats apart, so that the model need not name its run. */
  readonly hasHooks?: boolean;
  readonly onListChanged?: () => void;
  /** Sends the notifications about resources and prompts. */
  readonly notify?: Notify;
}

export interface ToolCall extends CallOptions {
  readonly tool: string;
  readonly arguments?: Json;
  /** Whether the message was too long to be read at all. */
  readonly oversize?: boolean;
  /** Whether the caller waits a while for an approval. */
  readonly patient?: boolean;
}

/** Stands around each call to measure it, and may add to the call's `meta`. */
export type CallObserver = (call: ToolCall, proceed: (call: ToolCall) => Promise<ToolResult>) => Promise<ToolResult>;

/** The built-in check that each refusal's event names. */
const CHECK_OF = {
  invalid_arguments: "input",
  not_offered: "offer",
  rate_limited: "starts_per_hour",
  too_large: "size",
  unknown_run: "run",
} satisfies { [code in Code]?: string };

/** A call that got no further than the built-in tools. */
class Refusal {
  readonly rule: RuleRef;

  constructor(
    readonly code: keyof typeof CHECK_OF,
    readonly message: string,
  ) {
    this.rule = { name: CHECK_OF[code] };
  }
}

const RATE_LIMITED = new Refusal("rate_limited", "Too many runs were started in the past hour. Try again later.");
const STEP_REFUSED = textReply("success", undefined, "The call was made, but a step that follows it was not taken.");

/** Marks a hint that is meant for an operator. A model that has a shell could follow it. */
const NAMES_A_COMMAND = /`pawl /;

/** What one client sees and does, whatever the transport. Every call goes to the gate, whatever was listed. */
export class Connection {
  readonly relayed: RelayedClient;
  readonly #runs: Runs;
  readonly #options: ConnectionOptions;
  readonly #choice: RunChoice;
  readonly #list: ListTracker | undefined;
  readonly #stopFollowingUpstreams: () => void;
  /** Whether the model names its run in each call. */
  readonly #takesRun: boolean;
  readonly #briefer: Briefer;
  /** The offer in the client's latest list. */
  #listed: readonly OfferedTool[] | undefined;

  constructor(runs: Runs, options: ConnectionOptions) {
    const { view, runName, onListChanged } = options;
    this.#runs = runs;
    this.#options = options;
    this.#takesRun = view === "fixed" && runName === undefined && !options.hasHooks;
    this.#briefer = new Briefer(view, this.#takesRun);
    this.#list = view !== "fixed" && onListChanged ? new ListTracker(onListChanged) : undefined;
    this.#choice = new RunChoice(runs, options, (changed) => {
      this.#list?.changed(changed, this.#choice.mayFollow(changed));
      this.relayed.announcer.changed(changed);
    });
    this.relayed = new RelayedClient(runs, this.#choice, {
      takesRun: this.#takesRun,
      identifyTo: (host) => this.#identify(host),
      ...options,
    });
    this.#stopFollowingUpstreams = runs.onUpstreamsChange(() => this.#list?.upstreamsChanged());
  }

  /** Whether the client's list of tools depends on the run. */
  get listsOffer(): boolean {
    return this.#list !== undefined;
  }

  /** The connection's run, or how it would begin. This starts the upstreams, but no run and no step. */
  async peek(): Promise<RunView> {
    await this.#runs.listUpstreams();
    const host = await this.#choice.existing();
    if (!host) return this.#runs.preview({ ...this.#options, identity: this.#choice.identity });
    await this.#identify(host);
    return host.peek();
  }

  async listTools(): Promise<OfferedTool[]> {
    const { view } = this.#options;
    if (view === "fixed") return [startTool, statusTool(view, this.#takesRun), callTool(this.#takesRun)];
    const builtIn = [statusTool(view, false), ...(view === "hybrid" ? [callTool(false)] : [])];
    if (this.#list) this.#choice.watchPin();
    try {
      const current = await this.peek();
      const startIsListed = current.run.id ? this.#choice.mayFollow(current) : this.#needsStart(current);
      this.#list?.listed(current, startIsListed);
      this.#listed = current.briefing.tools;
      return [...current.briefing.tools.map(toListed), ...(startIsListed ? [startTool] : []), ...builtIn];
    } catch (error) {
      // A failed listing makes some clients drop the server. A call tells the cause.
      if (error instanceof PawlError) return builtIn;
      throw error;
    }
  }

  /** Rejects with a `PawlError` when the run can't be reached or the ledger won't take the call. */
  async callTool(call: ToolCall): Promise<ToolResult> {
    const result = await this.#route({ client: this, ...call });
    if (!(result instanceof Refusal)) return result;
    const { tool, arguments: args = {} } = call;
    const isRecordable = !nestsDeeperThan(args, LIMITS.argumentDepth) && fitsIn(LIMITS.argumentBytes, args);
    const refused = {
      tool,
      arguments: isRecordable ? args : null,
      actor: this.#options.actor,
      identity: this.#choice.identity,
    };
    const reply = await this.#runs.refuse(refused, result);
    const host = this.#takesRun ? undefined : await this.#choice.existing();
    if (!host) return toResult(reply, undefined);
    const occasion = { kind: "call", tool: toolOf(call), before: host.view, listed: this.#listed } as const;
    return this.#withBriefing(host, { reply, after: host.view }, call, occasion);
  }

  /** The client has gone. The result of a write that is under way is kept for its return. */
  leave(): void {
    this.#choice.leave(this);
  }

  close(): void {
    this.#stopFollowingUpstreams();
    this.relayed.close();
    this.#choice.release();
  }

  /** Closes the connection, and resolves to the id of its run, for the next one to inherit. */
  async handOver(): Promise<string | undefined> {
    const id = await this.#choice.ownId();
    this.close();
    return id;
  }

  /** Tells the run what its owner's token says now. Nearly always that is nothing new, and nothing is committed. */
  #identify(host: RunHost): Promise<void> | undefined {
    const { identity } = this.#choice;
    const { run } = host.view;
    // A run of ledger format 1 learns who its owner is with its first input.
    const isUnnamed = !run.owner && host.owner !== LOCAL_OWNER;
    if (!isUnnamed && !updatesOwner(run, identity)) return undefined;
    return host.operate({ type: "identify", identity, actor: this.#options.actor });
  }

  #needsStart(preview: RunView): boolean {
    const { restart, readsGoal } = this.#runs.workflow;
    return !this.#options.isChat && (restart || readsGoal || preview.opensWithSteps);
  }

  async #route(call: ToolCall): Promise<ToolResult | Refusal> {
    const args = objectOf(call.arguments);
    if (call.tool === START) return this.#start(call, args);
    if (call.oversize && this.#takesRun)
      return new Refusal("too_large", "The call is too large. Send less in one call.");

    const host = await this.#findRun(call, args);
    if (host instanceof Refusal) return host;
    await this.#identify(host);
    if (call.tool === STATUS) return this.#status(host, call, args.tool);
    if (call.tool !== CALL) return this.#call(host, call);
    const misplaced = whyMisshapen(withoutSchedulingHint(args), this.#takesRun);
    return misplaced ? new Refusal("invalid_arguments", misplaced) : this.#call(host, { ...call, ...unwrap(args) });
  }

  async #findRun({ tool }: ToolCall, { run }: JsonObject): Promise<RunHost | Refusal> {
    if (!this.#takesRun) {
      const host = await this.#choice.own();
      return host === "rate_limited" ? RATE_LIMITED : host;
    }
    if (tool !== STATUS && tool !== CALL) {
      return new Refusal(
        "not_offered",
        `That tool is not on offer. Begin with ${START}, and call tools through ${CALL}.`,
      );
    }
    const host = typeof run === "string" ? await this.#choice.byHandle(run) : undefined;
    return host ?? new Refusal("unknown_run", `There is no such run. Give as run the handle that ${START} returned.`);
  }

  async #start(call: ToolCall, { goal }: JsonObject): Promise<ToolResult | Refusal> {
    if (goal !== undefined && typeof goal !== "string")
      return new Refusal("invalid_arguments", "goal must be a string.");
    if (Buffer.byteLength(goal ?? "") > LIMITS.goalBytes)
      return new Refusal("too_large", "The goal is too long. Shorten it.");
    if (this.#takesRun) {
      const host = await this.#choice.mint(goal);
      return host === "rate_limited" ? RATE_LIMITED : this.#status(host, call);
    }
    const started = await this.#choice.startOwn(goal);
    if (started === "rate_limited") return RATE_LIMITED;
    // The gate has no tool of this name, and so refuses and records it like any other.
    return started.isNew || this.#options.isChat ? this.#status(started.host, call) : this.#call(started.host, call);
  }

  async #status(host: RunHost, call: ToolCall, about?: Json): Promise<ToolResult> {
    this.relayed.follow(host);
    // Some models fill in every optional argument, with an empty string if need be.
    const tool = typeof about === "string" && about !== "" ? about : undefined;
    const hasSeenTools = this.#takesRun ? call.tool === STATUS : Boolean(this.#listed?.length);
    const answered = await host.status({ ...call, used: true, conversation: this.#choice.conversation });
    return this.#withBriefing(host, answered, call, { kind: "status", tool, hasSeenTools });
  }

  async #call(host: RunHost, call: ToolCall): Promise<ToolResult> {
    const { tool, arguments: given = {}, oversize, patient } = call;
    const args = hasSchedulingHint(given) ? withoutSchedulingHint(given, await this.#findOffered(host, tool)) : given;
    this.relayed.follow(host);
    // A list that the client fetches during the call may not reach the model until its next turn.
    const listed = this.#listed;
    const identity = this.#choice.senderTo(host);
    const { actor } = this.#options;
    const { conversation } = this.#choice;
    const answered = await host.call({ tool, arguments: args, oversize, patient, actor, identity, conversation }, call);
    const { reply, before, after, isPlain } = answered;
    const needsBriefing =
      reply.outcome === "refused" || (!(isPlain && reply.outcome === "success") && briefingsDiffer(before, after));
    const misleads = after.hasRefusedStepSince(before) && reply.outcome === "success" && textOf(reply.result) === DONE;
    const told = misleads ? STEP_REFUSED : reply;
    if (!needsBriefing) return toResult(told, after);
    return this.#withBriefing(host, { reply: told, after }, call, { kind: "call", tool, before, listed });
  }

  async #findOffered(host: RunHost, name: string): Promise<OfferedTool | undefined> {
    await this.#runs.listUpstreams();
    return (await host.peek()).briefing.tools.find((tool) => tool.name === name);
  }

  #withBriefing(
    host: RunHost,
    { reply, after }: Pick<Answered, "reply" | "after">,
    { signal }: CallOptions,
    occasion: Occasion,
  ): ToolResult {
    const subject = { host, after, mayStart: this.#choice.mayFollow(after), isUnread: signal?.aborted === true };
    const briefed = this.#briefer.brief(reply, subject, occasion);
    return toResult(briefed.reply, after, { text: briefed.text, keepStructured: this.#options.keepStructured });
  }
}

function toListed({ extras, ...tool }: OfferedTool): OfferedTool {
  return { ...extras, ...forClients(tool) };
}

/** Models often send the arguments of `pawl_call` as JSON text. What does not parse goes on as it is, to be refused. */
function unwrap({ tool, arguments: args = null }: JsonObject): { tool: string; arguments: Json } {
  const given = typeof args === "string" ? (args.trim() ? (parseJson(args) ?? args) : null) : args;
  return { tool: typeof tool === "string" ? tool : "", arguments: given ?? {} };
}

/** Who a client is in the ledger. */
export function clientActor(name = "unknown"): string {
  return `client:${name.slice(0, 100)}`;
}

/** The tool that a call is meant for, also when it goes through `pawl_call`. */
export function toolOf({ tool, arguments: args }: ToolCall): string {
  return tool === CALL && isJsonObject(args) && typeof args.tool === "string" ? args.tool : tool;
}

/** A failure to reach the run or the ledger, as the result of the call that met it. */
export function failureResult({ code, message, hint }: PawlError): ToolResult {
  const advice = hint && NAMES_A_COMMAND.test(hint) ? "An operator must see to this." : hint;
  const text = advice ? `${message} ${advice}` : message;
  if (code === "unknown_run") return toResult(textReply("refused", code, text), undefined);
  const isLedger = code === "ledger_unavailable" || code === "key_unavailable" || code === "ledger_too_new";
  return toResult(textReply("failure", isLedger ? "ledger_unavailable" : "state_failed", text), undefined);
}
