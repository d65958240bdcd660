import type { PawlError } from "../../common/errors.js";
import type { Identity } from "../../common/identity.js";
import type { CallObserver } from "../connection.js";
import type { ViewChoice } from "../views.js";

export interface EndpointOptions {
  /** For 2025-era clients whose URL names none. */
  readonly view: ViewChoice;
  /** A session with no request under way for this long is closed. */
  readonly idleMs: number;
  /** Signs what clients hand back. The same on every replica, and at least 32 characters. */
  readonly secret: string;
  readonly observe: CallObserver;
}

/** Whose request it is. */
export interface Agent {
  readonly owner: string;
  readonly identity: Identity;
  /** The one run that they may use. */
  readonly runName: string | undefined;
  /** Why their token, good when it was last checked, could not be checked now. */
  readonly fault?: PawlError | undefined;
}
