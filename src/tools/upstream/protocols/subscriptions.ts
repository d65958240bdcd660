import { backoffMs } from "../../../common/backoff.js";
import { Cancellation, type Signal } from "../../../common/cancellation.js";
import { type Clock, sleep } from "../../../common/clock.js";
import { SERVER_BACKOFF } from "../../../common/cooldown.js";
import { isJsonObject, type JsonObject } from "../../../common/json.js";
import { RpcError } from "../failures.js";

/** A server that has not acknowledged a subscription by then is taken to have it. */
const ACKNOWLEDGEMENT_MS = 5000;

type Listen = (notifications: JsonObject, signal: Signal) => Promise<unknown>;

/** In MCP 2026-07-28 a subscription is one long request. Each resource has its own, so that it can end alone. */
export class Subscriptions {
  readonly #listen: Listen;
  readonly #clock: Clock;
  readonly #resources = new Map<string, { readonly ended: Cancellation; readonly acknowledged: Cancellation }>();

  constructor(listen: Listen, clock: Clock) {
    this.#listen = listen;
    this.#clock = clock;
  }

  /** Makes the request again whenever it ends, until `ended` aborts. Resolves to the server's refusal, if any. */
  async follow(notifications: JsonObject, ended: Signal): Promise<RpcError | undefined> {
    for (let failures = 1; !ended.aborted; failures++) {
      const startedAt = this.#clock.now();
      const ending = await this.#listen(notifications, ended).catch((error: unknown) => error);
      if (ending instanceof RpcError) return ending;
      if (this.#clock.now() - startedAt > SERVER_BACKOFF.longestMs) failures = 0;
      await sleep(this.#clock, backoffMs(SERVER_BACKOFF, failures), ended);
    }
    return undefined;
  }

  /** Resolves once the server has the subscription, as `resources/subscribe` does in a session. */
  async subscribe(uri: string): Promise<void> {
    if (this.#resources.has(uri)) return;
    const subscription = { ended: new Cancellation(), acknowledged: new Cancellation() };
    this.#resources.set(uri, subscription);
    const refusal = await Promise.race([
      this.follow({ resourceSubscriptions: [uri] }, subscription.ended),
      sleep(this.#clock, ACKNOWLEDGEMENT_MS, subscription.acknowledged),
    ]);
    if (!refusal) return;
    this.unsubscribe(uri);
    throw refusal;
  }

  acknowledge({ notifications }: JsonObject): void {
    const uris = isJsonObject(notifications) && notifications.resourceSubscriptions;
    for (const uri of Array.isArray(uris) ? uris : []) this.#resources.get(String(uri))?.acknowledged.abort();
  }

  unsubscribe(uri: string): void {
    const subscription = this.#resources.get(uri);
    subscription?.ended.abort();
    subscription?.acknowledged.abort();
    this.#resources.delete(uri);
  }

  unsubscribeAll(): void {
    for (const uri of this.#resources.keys()) this.unsubscribe(uri);
  }
}
