import { isJsonObject, type JsonObject } from "../../common/json.js";
import { type Notify, PROMPTS_CHANGED, RESOURCE_UPDATED, RESOURCES_CHANGED } from "./announcer.js";
import type { RelayedClient } from "./client.js";
import { subscribeAll } from "./methods.js";

export const LISTEN = "subscriptions/listen";

/** A `subscriptions/listen` that is being served. */
export interface Listening {
  /** The request's parameters, with only the resources that could be subscribed to. */
  readonly params: JsonObject;
  stop(): void;
}

/** Serves the stateless era's one long request for notifications. `connect` makes the connection that lasts as long. */
export async function listen(
  params: JsonObject,
  notify: Notify,
  connect: (notify: Notify) => { readonly relayed: RelayedClient; close(): void },
): Promise<Listening> {
  const filter = params.notifications;
  if (!isJsonObject(filter)) return { params, stop() {} };
  const isWanted: Record<string, unknown> = {
    [RESOURCES_CHANGED]: filter.resourcesListChanged,
    [PROMPTS_CHANGED]: filter.promptsListChanged,
    [RESOURCE_UPDATED]: true,
  };
  const connection = connect((method, details) => isWanted[method] === true && notify(method, details));
  const client = connection.relayed;
  const stop = () => connection.close();
  // A fault of the ledger's is told to the client's next request.
  if (client.announcer.isActive) await client.offer().catch(() => {});
  const { resourceSubscriptions: uris } = filter;
  if (!client.announcer.isActive || !Array.isArray(uris)) return { params, stop };

  // The acknowledgement leaves out what was refused, which is the only way to say so.
  await subscribeAll(client, uris);
  const notifications = { ...filter, resourceSubscriptions: client.announcer.subscribed };
  return { params: { ...params, notifications }, stop };
}
