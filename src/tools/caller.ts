import type { Signal } from "../common/cancellation.js";
import type { JsonObject } from "../common/json.js";

export const ELICITATION_MODES = ["form", "url"] as const;
export type ElicitationMode = (typeof ELICITATION_MODES)[number];

/** From the least severe to the most. */
export const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** A server's elicitation: a form to fill in, or a page to visit. */
export type Question = {
  readonly server: string;
  readonly message: string;
  /** The name that a stateless server gives it. */
  readonly key?: string;
} & (
  | { readonly mode: "form"; readonly requestedSchema: JsonObject }
  | { readonly mode: "url"; readonly url: string; readonly elicitationId: string }
);

export type UserAnswer = { readonly action: "accept" | "decline" | "cancel"; readonly content?: JsonObject };

/** What a server tells a client, and expects no answer to. */
export type Notice =
  | { readonly type: "log"; readonly entry: JsonObject & { readonly level: LogLevel } }
  /** The call has failed, and can succeed once the user has visited these pages. */
  | { readonly type: "urls_required"; readonly questions: readonly Question[] }
  | { readonly type: "url_completed"; readonly elicitationId: string };

/** The client for which a request is sent, and the way back to it. */
export interface Caller {
  /** Compared by identity. */
  readonly client: object;
  readonly run: string;
  /** The kinds of question that the client can put to its user. */
  readonly modes: readonly ElicitationMode[];
  /** The least severe log entries that the client has asked for, if it has. */
  readonly logLevel: LogLevel | undefined;
  /** Once any of these aborts, the user is no longer waited for. */
  readonly until: readonly Signal[];
  /** Undefined when nobody listens any longer. Otherwise it resolves at the latest when `withdrawn` aborts. */
  ask(question: Question, withdrawn: Signal): Promise<UserAnswer> | undefined;
  tell(notice: Notice): void;
}

/** An empty capability means forms, as it did before there were other modes. */
export function modesOf(capability: { form?: unknown; url?: unknown } | undefined): ElicitationMode[] {
  const modes = ELICITATION_MODES.filter((mode) => capability?.[mode] !== undefined);
  return capability && !modes.length ? ["form"] : modes;
}

export function capabilityFor(modes: readonly ElicitationMode[]): { elicitation?: JsonObject } {
  return modes.length ? { elicitation: Object.fromEntries(modes.map((mode) => [mode, {}])) } : {};
}

export function isLogLevel(value: unknown): value is LogLevel {
  return LOG_LEVELS.includes(value as LogLevel);
}

export function isLessSevere(level: LogLevel, than: LogLevel): boolean {
  return LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(than);
}
