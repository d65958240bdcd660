import type { Logger } from "pino";
import type { JsonObject } from "../../common/json.js";
import type { ResourceList, ResourceNotice, Resources } from "../toolbox.js";
import { definitionsBy, readPages } from "./read-pages.js";

const LISTS = {
  resources: { method: "resources/list", field: "uri" },
  resourceTemplates: { method: "resources/templates/list", field: "uriTemplate" },
} as const;

interface ResourcesOptions {
  readonly logger: Logger;
  request(method: string, params: JsonObject): Promise<JsonObject>;
  /** Logs why a request failed. */
  report(method: string, error: unknown): void;
}

/** One server's lists of resources, and the subscriptions that Pawl's clients share. */
export class UpstreamResources implements Resources {
  readonly #options: ResourcesOptions;
  readonly #lists = new Map<ResourceList, ReadonlyMap<string, JsonObject>>();
  readonly #listeners = new Set<(notice: ResourceNotice) => void>();
  readonly #subscribers = new Map<string, number>();

  constructor(options: ResourcesOptions) {
    this.#options = options;
  }

  async list(key: ResourceList): Promise<ReadonlyMap<string, JsonObject>> {
    const { request, report, logger } = this.#options;
    const { method, field } = LISTS[key];
    try {
      const entries = await readPages(key, (cursor) => request(method, cursor ? { cursor } : {}), logger);
      this.#lists.set(key, definitionsBy(field, entries));
    } catch (error) {
      report(method, error);
    }
    return this.lastList(key);
  }

  lastList(key: ResourceList): ReadonlyMap<string, JsonObject> {
    return this.#lists.get(key) ?? new Map();
  }

  listen(listener: (notice: ResourceNotice) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  keepSubscribed(uri: string): () => void {
    this.#subscribers.set(uri, (this.#subscribers.get(uri) ?? 0) + 1);
    return () => {
      const left = (this.#subscribers.get(uri) ?? 0) - 1;
      if (left > 0) this.#subscribers.set(uri, left);
      else if (this.#subscribers.delete(uri)) this.#send("resources/unsubscribe", uri);
    };
  }

  /** Takes any notification of the server's. */
  hear(method: string, { uri }: JsonObject): void {
    if (method === "notifications/resources/list_changed") this.#tell({ is: "list_changed" });
    else if (method === "notifications/resources/updated" && typeof uri === "string")
      this.#tell({ is: "updated", uri });
  }

  /** The server has started afresh, and has forgotten the subscriptions. */
  resume(): void {
    for (const uri of this.#subscribers.keys()) this.#send("resources/subscribe", uri);
    this.#tell({ is: "list_changed" });
  }

  #send(method: string, uri: string): void {
    this.#options.request(method, { uri }).catch((error) => this.#options.report(method, error));
  }

  #tell(notice: ResourceNotice): void {
    for (const listener of this.#listeners) listener(notice);
  }
}
