import { messageOf, PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import type { FileEdit } from "../states/index.js";
import type { ClientTool } from "../workflow/client.js";

/** What a hook asks of Pawl, in the same words for every client. */
export type HookRequest = { readonly chat: string; readonly client: string } & (
  | { readonly type: "session" }
  | { readonly type: "prompt"; readonly prompt: string }
  | { readonly type: "stop" }
  | ToolRequest
);

export interface ToolRequest extends ToolUse {
  readonly type: "tool";
  /** The client's own name for the tool. */
  readonly name: string;
  /** The client's working folder. */
  readonly cwd: string;
  /** What the client calls Pawl's server, if the hook was told. */
  readonly ownServer?: string;
}

export interface ToolUse {
  readonly tool: ClientTool;
  /** The arguments of each call that it amounts to, such as one for each file of a patch. A `path` is a real path. */
  readonly calls: readonly JsonObject[];
  /** What an edit would do to each of those paths, for people to read. */
  readonly edits?: (FileEdit & { readonly path: string })[];
}

/** With neither field, Pawl has no opinion. */
export interface HookAnswer {
  readonly denial?: string;
  /** For the model to read. */
  readonly context?: string;
}

/** A failure with its cure, as one text. */
export function explain(error: unknown): string {
  return [messageOf(error), error instanceof PawlError && error.hint].filter(Boolean).join(" ");
}
