import type { Json, JsonObject } from "../common/json.js";
import type { Expression, Template } from "./expressions/index.js";
import type { Path } from "./findings.js";
import type { Schema } from "./json-schema.js";
import type { ResourcePattern } from "./resources/index.js";
import type { Selector } from "./selector.js";

/** A checked workflow file. Its many words compile to two things: calls and edges. */
export interface Workflow {
  readonly name: string;
  readonly description: string | undefined;
  /** The absolute path of the file, when there is one. */
  readonly path: string | undefined;
  /** The rules as JSON, without commands, addresses or credentials. `restoreWorkflow` compiles it again. */
  readonly definition: JsonObject;
  /** A hash of `definition`: the name of this version. */
  readonly digest: string;
  /** The upstream servers. */
  readonly servers: Readonly<Record<string, Server>>;
  /** The servers that are part of Pawl, by name. A stored workflow keeps this, since the rules depend on it. */
  readonly builtIn: ReadonlyMap<string, BuiltInType>;
  readonly shells: Readonly<Record<string, ShellServer>>;
  /** The coding client whose own tools the workflow governs. */
  readonly client?: ClientServer;
  /** From the lock file beside the workflow's, if there is one. */
  readonly lock?: Lock;
  /** The absolute path of the module with local tools and hooks. */
  readonly module: string | undefined;
  readonly models: Readonly<Record<string, Model>>;
  readonly vars: JsonObject;
  readonly invariants: readonly Requirement[];
  readonly rules: readonly Rule[];
  /**
   * The rules with `observe`, and the observed entries of any other as a rule of the same name. They are kept apart from
   * what is enforced, so that nothing can rest on them by mistake.
   */
  readonly observedRules: readonly Rule[];
  /** Whether the gate looks at what is only observed. Proofs turn it off, since it settles nothing. */
  readonly observes: boolean;
  readonly limits: Limits;
  readonly restart: boolean;
  readonly notify: Use | undefined;
  readonly redact: { readonly fields: readonly string[]; readonly patterns: readonly string[] };
  /** Values from `servers` and `models` that must never be recorded or shown. */
  readonly credentials: readonly string[];
  readonly claims: readonly Claim[];
  readonly root: State;
  /** Every state by name in document order, the root included. */
  readonly states: ReadonlyMap<string, State>;
  /** Every tool, step and `submit` by `Call.id`. */
  readonly calls: ReadonlyMap<string, Call>;
  /** Each `server.tool` that a tool or a step uses. No glob takes these in. */
  readonly guarded: ReadonlySet<string>;
  /** Each mark that a rule sets or an expression reads, sorted. */
  readonly marks: readonly string[];
  /** Whether an expression or a keyword route reads `goal`. */
  readonly readsGoal: boolean;
  readonly readsCaller: boolean;
}

/** The definitions that someone has accepted: by server, then by kind, such as `tools`, then by name. */
export type Lock = Record<string, Record<string, Record<string, JsonObject>>>;

/** The root state's name, which no state of the user's can have. */
export const ROOT = "(root)";

export interface State extends Placed {
  readonly name: string;
  readonly parent: State | undefined;
  /** Nested states, or regions when `parallel`. */
  readonly children: readonly State[];
  readonly parallel: boolean;
  readonly initial: string | undefined;
  readonly kind: StateKind | undefined;
  readonly final: "success" | "failure" | undefined;
  readonly instructions: readonly Instruction[];
  readonly allow: readonly Allow[];
  readonly resources: readonly ResourcePattern[];
  readonly prompts: readonly Allow[];
  /** By offered name. A state with `output` has its `submit` here too. */
  readonly tools: ReadonlyMap<string, Call>;
  readonly steps: readonly Call[];
  readonly next: readonly Edge[];
  readonly after: readonly Timer[];
  readonly onError: string | undefined;
  readonly onDone: string | undefined;
  readonly input: Schema | undefined;
  /** The call that `output`, `set` and `max_attempts` compile to; its `input` is the state's `output`. */
  readonly submit: Call | undefined;
  readonly maxAttempts: number;
  readonly maxVisits: number | undefined;
  readonly minion: Minion | undefined;
}

export type StateKind = "routing" | "verification" | "lookup" | "processing" | "handoff";

export interface Call extends Placed {
  /**
   * Stable under unrelated edits of the file: `STATE.NAME` for a tool, and `STATE#USE#N/M` for the Nth of
   * that state's M steps with that `use` (`set` for a step without one).
   */
  readonly id: string;
  readonly kind: "tool" | "step" | "submit";
  /** The offered name; for a step, its `use`, or `set`. */
  readonly name: string;
  readonly state: string;
  /** `server.tool` or `local.NAME`. */
  readonly use?: string;
  readonly description?: Template;
  readonly byOperator?: boolean;
  readonly when?: Expression;
  readonly input?: Schema;
  readonly with: Bindings;
  readonly lookUps: readonly LookUp[];
  readonly let: Bindings;
  readonly require: readonly Requirement[];
  /** The entries of `require` that are only observed. `require` itself has the others. */
  readonly observed: readonly Requirement[];
  readonly approval?: ApprovalRule;
  readonly maxCalls?: number;
  readonly failedWhen?: Expression;
  readonly output?: Schema;
  readonly onSuccess: Change;
  readonly onFailure?: Change;
  readonly show?: Template;
  readonly effect?: "read" | "write";
  readonly timeoutMs: number;
  readonly retry: number;
  readonly idempotent?: boolean;
  readonly undo?: Use;
  readonly each?: Each;
  /** Each `args.NAME` in its expressions, to check against the upstream's schema. */
  readonly argumentReads?: readonly (Placed & { readonly name: string })[];
}

export const DEFAULT_TIMEOUT_MS = 10 * 60_000;

export type Bindings = Readonly<Record<string, Template>>;

export interface Use extends Placed {
  readonly use: string;
  readonly with: Bindings;
}

export interface LookUp extends Use {
  readonly name: string;
  readonly each?: Each;
}

export interface Each {
  readonly in: Template;
  readonly concurrency: number;
  readonly timeoutMs: number;
}

export interface Change {
  readonly set: Bindings;
  readonly goto: readonly Edge[];
}

export interface Edge extends Placed {
  readonly target: string;
  readonly when?: Expression;
  readonly keywords?: readonly string[];
}

export interface Timer extends Placed {
  readonly delayMs: number;
  readonly target: string;
}

export interface Instruction {
  readonly when?: Expression;
  readonly text: Template;
}

export interface Requirement extends Placed {
  readonly that: Expression;
  readonly else: Template;
}

/** An entry of `rules`. It narrows every call that it picks, and its expressions read `args` but no name of the call's. */
export interface Rule extends Placed {
  readonly name: string;
  readonly selector: Selector;
  readonly require: readonly Requirement[];
  readonly quota?: Quota;
  readonly approval?: ApprovalRule;
  readonly marks: readonly string[];
}

/** An approval's `from` and `count`: that many different people must agree, and the caller is never one of them. */
export type Signers = { readonly from?: string[]; readonly count: number };

export interface Quota extends Placed {
  readonly per?: Template;
  readonly amount?: Template;
  readonly max: number;
  readonly withinMs?: number;
  readonly else?: Template;
  /** Tests of the name `amount`. They are expressions so that a prover can answer them. */
  readonly isNotNegative: Expression;
  readonly isAtMostMax: Expression;
}

export interface ApprovalRule {
  readonly by: "operator" | "user";
  readonly signers?: Signers;
  readonly when?: Expression;
  readonly message?: Template;
  readonly waitMs: number;
  readonly expiresMs: number;
}

export interface Allow extends Placed {
  readonly server: string;
  /** The part after `server.`. */
  readonly pattern: string;
  readonly isGlob: boolean;
  matches(tool: string): boolean;
}

export interface Minion {
  readonly model: string;
  readonly maxTurns: number;
  readonly maxTokens: number | undefined;
  readonly timeoutMs: number;
  readonly each?: Each;
}

export const DEFAULT_MINION_BUDGET = { maxTurns: 10, maxTokens: undefined, timeoutMs: 5 * 60_000 } as const;

export interface Limits {
  readonly transitions: number;
  readonly refusalsInARow: number;
  readonly startsPerHour: number | undefined;
  readonly idleMs: number | undefined;
  readonly answerWithinMs: number;
}

export type Server = (StdioServer | HttpServer) & {
  /** Whether every JSON-RPC error from it means that the call had no effect. */
  readonly trustsErrors?: boolean;
  /** The absolute paths that answer its request for roots. Undefined when none are offered. */
  readonly roots?: readonly string[];
  /** What the workflow takes from it besides tools. It is asked for nothing else. */
  readonly relays?: readonly ("resources" | "prompts" | "instructions")[];
};

export type BuiltInType = "shell" | "client";

/** Its paths are absolute. */
export interface ShellServer {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  readonly hide: readonly string[];
  readonly scratch: readonly string[];
  readonly unixSockets: boolean;
}

export interface ClientServer {
  readonly name: string;
  /** A `path` inside it is relative to it. */
  readonly cwd: string;
}

export interface StdioServer {
  readonly type: "stdio";
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
}

export interface HttpServer {
  readonly type: "http" | "sse";
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth?: OAuthSettings;
}

/** What discovery can't find out. A server that lets clients register themselves needs none of it. */
export interface OAuthSettings {
  readonly grant: "authorization_code" | "client_credentials";
  readonly clientId: string | undefined;
  readonly clientSecret: string | undefined;
  readonly scopes: readonly string[] | undefined;
  readonly issuer: string | undefined;
}

export interface Model {
  readonly provider: "openai-compatible" | "openai" | "anthropic";
  readonly model: string;
  readonly url: string | undefined;
  readonly apiKey: string | undefined;
}

interface ClaimBase extends Placed {
  readonly selector: Selector;
  /** The tools that it names outright. The prover adds samples of those that its globs pick. */
  readonly calls: readonly string[];
  /** It is only about the calls for which this holds. */
  readonly if?: Expression;
  readonly written: Json;
}

export type Claim = ClaimBase &
  (
    | { readonly kind: "only_when"; readonly condition: Expression }
    | { readonly kind: "only_in"; readonly states: readonly string[] }
    | { readonly kind: "only_after"; readonly tool: string; readonly notSince: readonly string[] }
    | { readonly kind: "at_most"; readonly count: number }
    | { readonly kind: "approved" }
  );

interface Placed {
  /** The keys that lead to this part in the file, so that a finding can point at it. */
  readonly at: Path;
}
