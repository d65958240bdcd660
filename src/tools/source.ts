import type { Logger } from "pino";
import type { Signal } from "../common/cancellation.js";
import type { Clock } from "../common/clock.js";
import type { JsonObject } from "../common/json.js";
import type { Answer, Listing } from "../workflow/catalog.js";
import type { Caller, ElicitationMode } from "./caller.js";
import type { Accounts } from "./oauth/accounts.js";
import type { Progress, Resources } from "./toolbox.js";

/** Where tools come from: one upstream server, a confined shell, or the workflow's module. */
export interface Source {
  readonly listing: Listing;
  /** Brings `listing` up to date. Returns a promise only when there is something worth waiting for. */
  list(): Promise<void> | undefined;
  /** The first listing, while it is still being read. It may outlast what `list` waits for. */
  readonly starting?: Promise<void>;
  /** Whether `listing` is a lock's, and stands in for the server's while that starts. */
  readonly isProvisional?: boolean;
  readonly resources?: Resources;
  call(call: OutgoingCall): Promise<Answer>;
  close(): Promise<void>;
}

export interface OutgoingCall {
  readonly tool: string;
  readonly arguments: JsonObject;
  readonly relayed?: boolean;
  readonly meta: JsonObject | undefined;
  readonly onProgress: ((progress: Progress) => void) | undefined;
  readonly caller: Caller | undefined;
  readonly signal: Signal;
  readonly isWrite: boolean;
  /** When the caller stops waiting. */
  readonly deadline: number;
  /**
   * INVARIANT: a source calls this right before the call can have an effect, and goes on only if it returns true.
   * False means that the caller has already been told `unsent`.
   */
  depart(): boolean;
  /** The server has turned the call away unread. It counts as unsent until it departs again. */
  turnBack(): void;
  /** Stops the call's timeout while a user is asked. Returns the function that starts it again. */
  pauseTimeout(): () => void;
}

export interface Surroundings {
  readonly maskText: (text: string) => string;
  readonly logger: Logger;
  readonly clock: Clock;
  /** Without it, no server is signed in to. */
  readonly accounts?: Accounts;
  /** What a command that runs in `cwd` must be kept from. Without it, no command runs. */
  readonly protection?: (cwd: string) => Record<"readOnly" | "hidden", readonly string[]> & { ports: number[] };
  /** The kinds of question that some client can answer. A server is told of them when it starts. */
  readonly elicitationModes?: Iterable<ElicitationMode>;
  /** How long a caller waits for a server's first listing. The attempt goes on after that. */
  readonly listingPatienceMs?: number;
}
