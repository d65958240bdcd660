import { backoffMs } from "../../../common/backoff.js";
import type { Signal } from "../../../common/cancellation.js";
import { type Clock, sleep } from "../../../common/clock.js";
import { messageOf } from "../../../common/errors.js";
import { isJsonObject, type JsonObject, objectOf, setEntry } from "../../../common/json.js";
import { METHOD_NOT_FOUND } from "../../../common/json-rpc.js";
import { lost } from "../../answers.js";
import type { ClientFeatures } from "../client-features.js";
import { RequestFailure, RpcError } from "../failures.js";
import type { Peer } from "../peer.js";
import type { Work } from "../relay.js";
import { mirroredHeaders } from "./mirrored-headers.js";
import { CLIENT_INFO, type Protocol, type Request } from "./protocol.js";
import { Subscriptions } from "./subscriptions.js";

const VERSION = "2026-07-28";
const MOST_ROUNDS = 20;
/** Paces a server that asks for nothing but to be called again. */
const POLLING_BACKOFF = { firstMs: 50, longestMs: 5000 };

/** MCP 2026-07-28: each request introduces the client, and a server asks for input by answering with its questions. */
export class StatelessProtocol implements Protocol {
  welcome: JsonObject = {};
  readonly #peer: Peer;
  readonly #subscriptions: Subscriptions;
  readonly #clock: Clock;
  readonly #features: ClientFeatures;

  constructor(peer: Peer, features: ClientFeatures, clock: Clock) {
    this.#peer = peer;
    this.#clock = clock;
    this.#features = features;
    this.#subscriptions = new Subscriptions(
      (notifications, signal) => this.#send({ method: "subscriptions/listen", params: { notifications } }, signal),
      clock,
    );
  }

  /** Rejects unless the server speaks this revision. Its notifications are then followed until `closed` aborts. */
  async open(closed: Signal): Promise<void> {
    this.welcome = await this.#send({ method: "server/discover", params: {} });
    const { supportedVersions } = this.welcome;
    if (!Array.isArray(supportedVersions) || !supportedVersions.includes(VERSION)) {
      throw new Error(`It does not speak MCP ${VERSION}.`);
    }
    const changing = ["tools", "prompts", "resources"].filter((kind) => this.#capability(kind).listChanged);
    const filter = Object.fromEntries(changing.map((kind) => [`${kind}ListChanged`, true]));
    if (changing.length) void this.#subscriptions.follow(filter, closed);
    closed.addEventListener("abort", () => this.#subscriptions.unsubscribeAll());
  }

  hear(method: string, params: JsonObject): void {
    if (method === "notifications/subscriptions/acknowledged") this.#subscriptions.acknowledge(params);
  }

  async request(request: Request, signal: Signal, work: Work | undefined): Promise<JsonObject> {
    if (request.method === "resources/subscribe" || request.method === "resources/unsubscribe") {
      return this.#changeSubscription(request);
    }
    let result = await this.#send(request, signal, work);
    for (let round = 1; result.resultType === "input_required"; round++) {
      if (round === MOST_ROUNDS) throw new RequestFailure(lost(`It asked for more input ${round} times in one call.`));
      const { inputRequests, requestState } = result;
      if (!inputRequests) await sleep(this.#clock, backoffMs(POLLING_BACKOFF, round), signal);
      const params = {
        ...request.params,
        ...(isJsonObject(inputRequests) && { inputResponses: await this.#answerAll(inputRequests, signal, work) }),
        ...(requestState !== undefined && { requestState }),
      };
      result = await this.#send({ ...request, params }, signal, work).catch((error) => {
        // An earlier round has arrived, so the call is not unsent, however this round was turned away.
        throw error instanceof RequestFailure && error.answer.kind === "unsent"
          ? new RequestFailure(lost(messageOf(error)))
          : error;
      });
    }
    return asSessionResult(result);
  }

  #send({ method, params, inputSchema }: Request, signal?: Signal, work?: Work): Promise<JsonObject> {
    const logLevel = work?.caller?.logLevel;
    const _meta = {
      ...objectOf(params._meta),
      "io.modelcontextprotocol/protocolVersion": VERSION,
      "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
      "io.modelcontextprotocol/clientCapabilities": this.#features.capabilities(work),
      ...(logLevel && { "io.modelcontextprotocol/logLevel": logLevel }),
    };
    return this.#peer.request(method, { ...params, _meta }, signal, () =>
      mirroredHeaders(VERSION, { method, params, inputSchema }),
    );
  }

  async #answerAll(questions: JsonObject, signal: Signal, work: Work | undefined): Promise<JsonObject> {
    const answers: JsonObject = {};
    for (const [key, question] of Object.entries(questions)) {
      const { method, params } = objectOf(question);
      const answer = await this.#features.answer(String(method), objectOf(params), signal, { work, key });
      if (!answer) throw new RpcError(METHOD_NOT_FOUND, `The server asked for ${method}, which Pawl does not offer.`);
      setEntry(answers, key, answer);
    }
    return answers;
  }

  /** This revision has neither `resources/subscribe` nor `resources/unsubscribe`. */
  async #changeSubscription({ method, params: { uri } }: Request): Promise<JsonObject> {
    if (!this.#capability("resources").subscribe) throw new RpcError(METHOD_NOT_FOUND, "Method not found");
    if (method === "resources/subscribe") await this.#subscriptions.subscribe(String(uri));
    else this.#subscriptions.unsubscribe(String(uri));
    return {};
  }

  #capability(name: string): JsonObject {
    return objectOf(objectOf(this.welcome.capabilities)[name]);
  }
}

/** Takes off what only this revision has. Its `structuredContent` may be any JSON, where the others need an object. */
function asSessionResult({ resultType, _meta, ...result }: JsonObject): JsonObject {
  const { "io.modelcontextprotocol/serverInfo": _, ...meta } = objectOf(_meta);
  const { structuredContent: value } = result;
  return {
    ...result,
    ...(value !== undefined && !isJsonObject(value) && { structuredContent: { result: value } }),
    ...(Object.keys(meta).length > 0 && { _meta: meta }),
  };
}
