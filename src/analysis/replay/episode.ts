import type { Identity } from "../../common/identity.js";
import type { Json, JsonObject } from "../../common/json.js";
import type { Code, Input, MinionInput } from "../../states/index.js";
import type { Answer } from "../../workflow/index.js";

/** Recorded traffic of one run, from a file or from the ledger. */
export interface Episode {
  readonly id: string | number;
  readonly startedAt: number;
  readonly identity?: Identity;
  readonly goal?: string;
  readonly vars?: JsonObject;
  /** Those that its conversation had when it began. */
  readonly marks?: readonly string[];
  /** The model that stood in for a client. */
  readonly model?: string;
  readonly entries: readonly Entry[];
  /** Whether any part of it is masked. */
  readonly hasMasks: boolean;
  /** For each `server.tool` that the record shows being called, whether it only reads. */
  readonly reads?: ReadonlyMap<string, boolean>;
  /** How many calls of a client's or a provider's own tools the record has besides. */
  readonly leftOut?: number;
}

export type Entry = RecordedCall | Exchange | Intervention | Decision | MinionStart | MinionReport | Tick | Marking;

/** Another run of the conversation has set or cleared marks. */
export interface Marking extends Timed {
  readonly type: "marked" | "unmarked";
  readonly marks: readonly string[];
}

interface Timed {
  readonly time: number;
}

export interface Answered {
  /** Absent when the record does not have it. */
  readonly answer?: Answer;
  readonly answeredAt?: number;
}

/** One way to make a call. */
export interface Route {
  readonly tool: string;
  readonly arguments: Json;
}

/** A call by the model, a minion or an operator. These are what a replay judges. */
export interface RecordedCall extends Timed, Answered, Route {
  readonly type: "call";
  /** Its place among the calls, from 0. */
  readonly number: number;
  /** Its id in the ledger, by which a recorded rollback names it. */
  readonly job?: string;
  /** The `server.tool` that it was for, and the arguments with the bound ones, where the record has them. */
  readonly use?: string;
  readonly sent?: Json;
  /** Whether `use`, and not its name, says which tool it is for. */
  readonly isFollowed?: boolean;
  /** Other tools with that `use`, for the states in which `tool` is not on offer. */
  readonly otherRoutes?: readonly Route[];
  /** For a resource or a prompt, with the server that answered. */
  readonly relayed?: boolean;
  readonly server?: string;
  /** For one of the client's own tools, with why its path was protected, if it was. */
  readonly native?: boolean;
  readonly barred?: string;
  readonly asOperator?: boolean;
  readonly minion?: string;
  /** Set when the gate of that time did not let it through. */
  readonly heldBack?: "denied" | "otherwise";
  /** Whether a log shows a briefing after its result, and so was made behind the gate. */
  readonly isBriefed?: boolean;
  /** How the gate of that time refused it. */
  readonly refusal?: { readonly code: Code; readonly message: string; readonly cause?: string; readonly rule?: string };
}

/** A call that the gate of that time made by itself: a step, a look-up or an undo. */
export interface Exchange extends Timed, Answered {
  readonly type: "exchange";
  readonly use: string;
  readonly arguments: Json;
  readonly writes: boolean;
}

export interface Intervention extends Timed {
  readonly type: "intervention";
  readonly input: Input;
}

/** What became of an approval. Without `approve`, nobody decided it. */
export interface Decision extends Timed {
  readonly type: "decision";
  readonly tool: string;
  readonly approve?: boolean;
}

interface MinionStart extends Timed {
  readonly type: "minion_start";
  readonly minion: string;
  readonly state: string;
  readonly index: number;
}

/** What a minion's loop reported besides its calls. */
interface MinionReport extends Timed {
  readonly type: "minion_report";
  readonly input: MinionInput;
}

/** A moment at which a timer fired. */
interface Tick extends Timed {
  readonly type: "tick";
}
