import { type Json, nestsDeeperThan, parseJson } from "../../../common/json.js";
import { LIMITS } from "../../../common/limits.js";
import { misfit } from "../values.js";

/** A call as a log has it. */
export interface LoggedCall {
  readonly name: string;
  /** The client's name for the server, where the log has it apart from the tool's name. */
  readonly server?: string;
  readonly arguments: Json;
  readonly time: number | undefined;
  result?: LoggedResult;
}

export interface LoggedResult {
  /** A text, a list of blocks, or a whole MCP result. */
  readonly content: Json;
  readonly isError?: boolean;
  /** Whether it is what the server sent. What the model was shown of it may be cut or wrapped. */
  readonly isVerbatim?: boolean;
}

interface Asked {
  readonly id: Json | undefined;
  readonly name: Json | undefined;
  readonly server?: Json;
  readonly arguments: Json | undefined;
}

/** Gathers the calls of one conversation, and pairs each with its result. */
export class Conversation {
  id: string | number;
  readonly calls: LoggedCall[] = [];
  leftOut = 0;
  /** The user's first words. */
  prompt: string | undefined;
  startedAt: number | undefined;
  /** A client's transcript also has the client's own tools, and may have one call twice. */
  readonly isTranscript: boolean;
  /** Some providers give no ids, or use them again in each turn, so an id may stand for several calls. */
  readonly #byId = new Map<Json | undefined, LoggedCall[]>();
  #time: number | undefined;

  constructor(id: string | number, { isTranscript = false } = {}) {
    this.id = id;
    this.isTranscript = isTranscript;
  }

  /** Sets the time of the calls that follow. */
  noteTime(timestamp: Json | undefined): void {
    const time = typeof timestamp === "string" ? Date.parse(timestamp) : Number.NaN;
    if (Number.isNaN(time)) return;
    this.#time = time;
    this.startedAt ??= time;
  }

  ask({ id, name, server, arguments: args }: Asked): void {
    if (typeof name !== "string") throw misfit("a tool call has no name");
    if (this.isTranscript && id !== undefined && this.#byId.has(id)) return;
    const sharing = this.#byId.get(id) ?? [];
    this.#byId.set(id, sharing);
    // Both clients join an MCP server's name to its tools' names with two underscores.
    if (this.isTranscript && server === undefined && !name.includes("__")) {
      this.leaveOut();
      return;
    }
    const call = { name, server: textIn(server), arguments: parseArguments(args), time: this.#time };
    this.calls.push(call);
    sharing.push(call);
  }

  /** A call that an earlier turn left without a result must not take that of a later call with its id. */
  beginTurn(ids: readonly (Json | undefined)[]): void {
    for (const id of ids) this.#byId.delete(id);
  }

  leaveOut(): void {
    this.leftOut++;
  }

  answer(id: Json | undefined, result: LoggedResult): void {
    const sharing = this.#byId.get(id) ?? [];
    const call = this.isTranscript && id !== undefined ? sharing[0] : sharing.shift();
    if (call && (!call.result || result.isVerbatim)) call.result = result;
  }
}

/** A text that is not JSON stays as it is, and the gate refuses it as it would have. */
export function parseArguments(args: Json | undefined): Json {
  if (typeof args !== "string") return args ?? {};
  const parsed = args.trim() ? parseJson(args) : null;
  return parsed === undefined || nestsDeeperThan(parsed, LIMITS.resultDepth) ? args : (parsed ?? {});
}

export function textIn(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}
