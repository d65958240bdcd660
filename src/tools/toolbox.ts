import type { Signal } from "../common/cancellation.js";
import type { JsonObject } from "../common/json.js";
import type { Answer, Catalog, Withheld } from "../workflow/catalog.js";
import type { Caller } from "./caller.js";

/** The upstream servers and local tools of one workflow. Nothing starts until it is needed. */
export interface Toolbox {
  /**
   * Starts and lists whatever is not listed yet, and never rejects: a server that fails has a `fault`. Resolves to
   * the same object until a listing changes, and costs next to nothing then. It waits only a while for a server that is
   * slow to start, unless `isNeeded` says that the caller can't do without it. A lock stands in for a server that is
   * starting and is not needed, unless `isLive`.
   */
  catalog(isNeeded?: (server: string, catalog: Catalog) => boolean, options?: { isLive: boolean }): Promise<Catalog>;
  /** While a server is starting, resolves when it has been listed or has failed. */
  starting(server: string): Promise<void> | undefined;
  /** Calls `listener` when a listing changes. Returns the function that stops it. */
  onCatalogChange(listener: (catalog: Catalog) => void): () => void;
  /** Sends one call, and again only where that can't repeat a write. Never rejects. */
  send(request: ToolRequest, options?: SendOptions): Promise<Answer>;
  /** Undefined unless the workflow offers resources of this server. They are read through `send`. */
  resourcesOf(server: string): Resources | undefined;
  /** What a lock withholds from the servers that have been listed so far. */
  withheld(): Withheld[];
  /** Ends every upstream, with its children. */
  close(): Promise<void>;
}

export interface ToolRequest {
  readonly use: string;
  readonly arguments: JsonObject;
  readonly timeoutMs: number;
  /** Whether `use` is `SERVER.METHOD`, and `arguments` the parameters of a request for a resource or a prompt. */
  readonly relayed?: boolean;
}

export type ResourceList = "resources" | "resourceTemplates";
export type ResourceNotice = { readonly is: "list_changed" } | { readonly is: "updated"; readonly uri: string };

/** What one server says of its resources. */
export interface Resources {
  /** Asks the server, and resolves to the definitions by URI or template. On a failure, the last list stands. */
  list(key: ResourceList): Promise<ReadonlyMap<string, JsonObject>>;
  lastList(key: ResourceList): ReadonlyMap<string, JsonObject>;
  /** Returns the function that stops it. */
  listen(listener: (notice: ResourceNotice) => void): () => void;
  /** Keeps a subscription that the server has granted, across restarts, until each who keeps it has let go. */
  keepSubscribed(uri: string): () => void;
}

export interface SendOptions {
  /** Cancels the call, upstream too. */
  readonly signal?: Signal;
  readonly onProgress?: (progress: Progress) => void;
  /**
   * Every write comes with this, and only a call without it is taken for a read. A write that times out is not
   * cancelled, and a result that still comes is handed here.
   */
  readonly onLateAnswer?: (answer: Answer) => void;
  /** Passed on as the request's `_meta`, such as `traceparent`. */
  readonly meta?: JsonObject;
  /** Who gets the server's questions and notices. Without one, its questions are declined. */
  readonly caller?: Caller;
}

export interface Progress {
  readonly progress: number;
  readonly total?: number;
  readonly message?: string;
}

/** Observers of a run's states. One that throws is logged, and changes nothing. */
export interface Hooks {
  onEnter?(event: { run: string; state: string }): unknown;
  onExit?(event: { run: string; state: string; success: boolean; durationMs: number }): unknown;
}
