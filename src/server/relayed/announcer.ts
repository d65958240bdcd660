import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../common/json.js";
import type { ResourceNotice, Runs, RunView } from "../../runs/index.js";
import type { RelayedOffer } from "../../states/index.js";
import { relayedBy } from "./capabilities.js";

export type Notify = (method: string, params?: JsonObject) => void;

export const RESOURCES_CHANGED = "notifications/resources/list_changed";
export const PROMPTS_CHANGED = "notifications/prompts/list_changed";
export const RESOURCE_UPDATED = "notifications/resources/updated";

/** Tells one client when its lists of resources and prompts change, and when a resource that it follows does. */
export class Announcer {
  /** False when there is nothing to tell, or no way to tell it. */
  readonly isActive: boolean;
  readonly #runs: Runs;
  readonly #preview: () => RunView;
  readonly #notify: Notify;
  readonly #stops: (() => void)[] = [];
  /** By URI. `release` is set once the server has agreed. */
  readonly #subscriptions = new Map<string, { readonly server: string; release?: () => void }>();
  #known: { view: RunView; offer: RelayedOffer } | undefined;

  constructor(runs: Runs, preview: () => RunView, notify: Notify | undefined) {
    const { resources, prompts } = relayedBy(runs.workflow);
    this.#runs = runs;
    this.#preview = preview;
    this.#notify = notify ?? (() => {});
    this.isActive = notify !== undefined && resources.length + prompts.length > 0;
    if (!this.isActive) return;
    this.#stops.push(runs.onUpstreamsChange(() => this.#known && this.#compare(this.#known.view)));
    for (const server of resources) {
      const stop = runs.resourcesOf(server)?.listen((notice) => this.#hear(server, notice));
      if (stop) this.#stops.push(stop);
    }
  }

  get subscribed(): string[] {
    return [...this.#subscriptions.keys()];
  }

  listed(view: RunView): void {
    // One list says nothing of the other, so a change that it shows is announced all the same.
    if (this.#known) this.changed(view);
    else if (this.isActive) this.#known = { view, offer: view.relayed };
  }

  changed(view: RunView): void {
    if (this.isActive && !(this.#known && view.offersAs(this.#known.view))) this.#compare(view);
  }

  /** Follows a resource from before `ask` has it subscribed to, since an update may come with the server's answer. */
  async subscribe(server: string, uri: string, ask: () => Promise<unknown>): Promise<void> {
    const earlier = this.#subscriptions.get(uri);
    const subscription: { server: string; release?: () => void } = { server };
    if (!earlier) this.#subscriptions.set(uri, subscription);
    try {
      await ask();
    } catch (error) {
      if (this.#subscriptions.get(uri) === subscription) this.#subscriptions.delete(uri);
      throw error;
    }
    subscription.release = this.#runs.resourcesOf(server)?.keepSubscribed(uri);
    if (this.#subscriptions.get(uri) !== subscription) subscription.release?.();
  }

  unsubscribe(uri: string): void {
    this.#subscriptions.get(uri)?.release?.();
    this.#subscriptions.delete(uri);
  }

  close(): void {
    for (const stop of this.#stops) stop();
    for (const uri of this.subscribed) this.unsubscribe(uri);
  }

  #compare(view: RunView): void {
    const [before, offer] = [this.#offer, view.relayed];
    this.#known = { view, offer };
    const patterns = ({ resources }: RelayedOffer) => new Set(resources.map((one) => `${one.server} ${one.pattern}`));
    if (!isDeepStrictEqual(patterns(before), patterns(offer))) this.#notify(RESOURCES_CHANGED);
    if (!isDeepStrictEqual(before.prompts, offer.prompts)) this.#notify(PROMPTS_CHANGED);
  }

  get #offer(): RelayedOffer {
    return this.#known?.offer ?? this.#preview().relayed;
  }

  /** A subscription outlasts the state that allowed it, but is silent while its resource is not on offer. */
  #hear(server: string, notice: ResourceNotice): void {
    const patterns = this.#offer.resources.filter((pattern) => pattern.server === server);
    if (notice.is === "list_changed") {
      if (patterns.length) this.#notify(RESOURCES_CHANGED);
      return;
    }
    const { uri } = notice;
    // A server may name a part of the resource that was subscribed to.
    const covers = (whole: string) =>
      uri.startsWith(whole) && (whole.endsWith("/") || /^(?:[/?#]|$)/.test(uri.slice(whole.length)));
    const isFollowed = [...this.#subscriptions].some(([whole, one]) => one.server === server && covers(whole));
    if (isFollowed && patterns.some((pattern) => pattern.matches(uri))) this.#notify(RESOURCE_UPDATED, { uri });
  }
}
