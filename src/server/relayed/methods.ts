import { isJsonObject, type Json, type JsonObject, objectOf } from "../../common/json.js";
import { INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND } from "../../common/json-rpc.js";
import type { CallOptions, ResourceList } from "../../runs/index.js";
import { mayComplete, type Reply, textOf } from "../../states/index.js";
import { metaOf, RequestError } from "../protocol.js";
import type { RelayedClient } from "./client.js";
import { chooseServer, listResources } from "./resources.js";

/** The stateless revisions have `INVALID_PARAMS` for it, and their SDK translates. */
const RESOURCE_NOT_FOUND = -32002;
/** Only `**` matches this. */
const ANY_PATH = "\uE000/\uE000";

/** One request of a client's. Only the parameters that the gate judges are passed on to a server. */
interface Asked {
  readonly client: RelayedClient;
  readonly params: JsonObject;
  readonly options: CallOptions;
}

export interface RelayedMethod {
  readonly capability: "resources" | "prompts" | "completions";
  answer(asked: Asked): Promise<object>;
}

export const RELAYED_METHODS: ReadonlyMap<string, RelayedMethod> = new Map<string, RelayedMethod>([
  ["resources/list", { capability: "resources", answer: (asked) => list(asked, "resources") }],
  ["resources/templates/list", { capability: "resources", answer: (asked) => list(asked, "resourceTemplates") }],
  ["resources/read", { capability: "resources", answer: read }],
  ["resources/subscribe", { capability: "resources", answer: subscribe }],
  ["resources/unsubscribe", { capability: "resources", answer: unsubscribe }],
  ["prompts/list", { capability: "prompts", answer: (asked) => list(asked, "prompts") }],
  ["prompts/get", { capability: "prompts", answer: getPrompt }],
  ["completion/complete", { capability: "completions", answer: complete }],
]);

/** A list is one page. A server's cursor could name what is hidden. */
async function list({ client, params }: Asked, key: ResourceList | "prompts"): Promise<object> {
  if (params.cursor) throw new RequestError(INVALID_PARAMS, "There is no such cursor. This list has one page.");
  const offer = await client.offer(runOf(params));
  return { [key]: key === "prompts" ? [...offer.prompts.values()] : await listResources(client.runs, offer, key) };
}

async function read(asked: Asked): Promise<object> {
  const { uri, offer, server } = await locate(asked);
  const result = await send(asked, "resources/read", { uri }, server);
  const { contents } = result;
  // A folder's read may bring its files. A single part is the resource itself, however the server spells its URI.
  if (!Array.isArray(contents) || contents.length < 2) return result;
  const patterns = offer.resources.filter((pattern) => pattern.server === server);
  const isOffered = (part: Json) => patterns.some((pattern) => pattern.matches(String(objectOf(part).uri ?? uri)));
  return { ...result, contents: contents.filter(isOffered) };
}

/** Subscribes to each of these that the gate and its server allow. */
export function subscribeAll(client: RelayedClient, uris: readonly Json[]): Promise<object> {
  return Promise.allSettled(uris.map((uri) => subscribe({ client, params: { uri }, options: {} })));
}

async function subscribe(asked: Asked): Promise<object> {
  const { uri, server = "" } = await locate(asked);
  await asked.client.announcer.subscribe(server, uri, () => send(asked, "resources/subscribe", { uri }, server));
  return {};
}

async function unsubscribe({ client, params }: Asked): Promise<object> {
  client.announcer.unsubscribe(textIn(params, "uri"));
  return {};
}

function getPrompt(asked: Asked): Promise<object> {
  const { params } = asked;
  const given = isJsonObject(params.arguments) && { arguments: params.arguments };
  return send(asked, "prompts/get", { name: textIn(params, "name"), ...given });
}

async function complete(asked: Asked): Promise<object> {
  const { client, params } = asked;
  const [ref, argument] = [objectOf(params.ref), objectOf(params.argument)];
  const type = textIn(ref, "type");
  if (type !== "ref/prompt" && type !== "ref/resource") throw new RequestError(INVALID_PARAMS, "ref has no such type.");
  const key = type === "ref/prompt" ? "name" : "uri";
  const sent = {
    ref: { type, [key]: textIn(ref, key) },
    argument: { name: textIn(argument, "name"), value: textIn(argument, "value") },
    ...(isJsonObject(params.context) && { context: { arguments: objectOf(params.context.arguments) } }),
  };
  const offer = key === "uri" ? await client.offer(runOf(params)) : undefined;
  const server = offer && (await chooseServer(client.runs, offer, "resourceTemplates", textIn(ref, key)));
  const result = await send(asked, "completion/complete", sent, server).catch((error) => {
    // Pawl has declared completions for every server, including one that has none.
    if (error instanceof RequestError && error.code === METHOD_NOT_FOUND) return { completion: { values: [] } };
    throw error;
  });

  const patterns = offer?.resources.filter((pattern) => pattern.server === server);
  if (!patterns || patterns.some(({ isEverything }) => isEverything)) return result;
  const { values } = objectOf(result.completion);
  const isOffered = (value: Json) => patterns.some((pattern) => mayComplete(pattern, sent, String(value)));
  const shown = Array.isArray(values) ? values.filter(isOffered) : [];
  // The server's `total` and `hasMore` may count what is hidden, unless any value at all would be on offer.
  const isWhole = Array.isArray(values) && shown.length === values.length && isOffered(ANY_PATH);
  return isWhole ? result : { completion: { values: shown } };
}

async function locate({ client, params }: Asked) {
  const uri = textIn(params, "uri");
  const offer = await client.offer(runOf(params));
  return { uri, offer, server: await chooseServer(client.runs, offer, "resources", uri) };
}

async function send(asked: Asked, method: string, params: JsonObject, server?: string): Promise<JsonObject> {
  const { client, options } = asked;
  const meta = withoutOwnKey(options.meta);
  const reply = await client.send({ ...options, meta, method, params, server, run: runOf(asked.params) });
  if (reply.outcome !== "success" || !reply.result.structuredContent) throw errorOf(reply, params);
  // A server's leave to cache would outlast the state, and could share the result between callers.
  const { ttlMs, cacheScope, _meta, ...result } = reply.result.structuredContent;
  const kept = withoutOwnKey(_meta);
  return kept ? { ...result, _meta: kept } : result;
}

/** A server may neither learn a run's handle from `_meta.pawl`, nor speak for Pawl in it. */
function withoutOwnKey(meta: Json | undefined): JsonObject | undefined {
  const { pawl, ...rest } = objectOf(meta);
  return Object.keys(rest).length ? rest : undefined;
}

/** What is hidden gets the words of what does not exist. A server's own error is passed on as it is. */
function errorOf({ code, result, outcome }: Reply, { uri }: JsonObject): RequestError {
  const { code: number, message, data } = result.structuredContent ?? {};
  if (typeof number === "number") return new RequestError(number, String(message), data as JsonObject | undefined);
  if (code === "not_offered") {
    return uri === undefined
      ? new RequestError(INVALID_PARAMS, "That prompt or template is not on offer now.")
      : new RequestError(RESOURCE_NOT_FOUND, "Resource not found. It is not on offer now.", { uri });
  }
  const text = textOf(result) || "The server's answer could not be read.";
  return new RequestError(outcome === "refused" ? INVALID_PARAMS : INTERNAL_ERROR, text, code && { pawl: { code } });
}

function runOf(params: JsonObject): string | undefined {
  const { run } = objectOf(metaOf(params).pawl);
  return typeof run === "string" ? run : undefined;
}

function textIn(object: JsonObject, key: string): string {
  const value = object[key];
  if (typeof value !== "string") throw new RequestError(INVALID_PARAMS, `The request needs ${key}, as a string.`);
  return value;
}
