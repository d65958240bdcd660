import { Cancellation, type Signal } from "../../common/cancellation.js";
import { messageOf } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import { URLS_REQUIRED } from "../../common/json-rpc.js";
import { MalformedLineError } from "../../stdio/index.js";
import type { Server } from "../../workflow/model.js";
import { unsent } from "../answers.js";
import type { OutgoingCall, Surroundings } from "../source.js";
import type { Progress } from "../toolbox.js";
import { type ClientFeatures, clientFeatures } from "./client-features.js";
import { RequestFailure, RpcError } from "./failures.js";
import type { Link, LinkListener } from "./links/link.js";
import { CLOSED, Peer } from "./peer.js";
import type { Protocol, Request } from "./protocols/protocol.js";
import { openSession } from "./protocols/session.js";
import { type Origin, Relay } from "./relay.js";
import { SETUP_MS, withinTime } from "./time-limit.js";

const LOGGED_CHARS = 300;
/** The server has just answered, so it is up. One that speaks no stateless MCP may ignore the question. */
const DISCOVERY_MS = 10_000;
/** How HTTP servers that speak only stateless MCP turn `initialize` away. */
const HANDSHAKE_REFUSALS = new Set([400, 404]);

export type SendingOptions = Origin & Partial<Pick<OutgoingCall, "onProgress">> & { readonly signal: Signal };

export interface ConnectionEvents {
  /** Any notification that is not meant for the client of a request. */
  onNotification(method: string, params: JsonObject): void;
  /** Called once, however the connection ends. */
  onClose(): void;
}

/** One MCP conversation with one run of a server, in whichever generation the server speaks. */
export class Connection {
  readonly #peer: Peer;
  readonly #relay: Relay;
  readonly #features: ClientFeatures;
  readonly #surroundings: Surroundings;
  readonly #closed = new Cancellation();
  readonly #progressListeners = new Map<unknown, (progress: Progress) => void>();
  #protocol: Protocol | undefined;
  #nextProgressToken = 1;
  #requestsUnderWay = 0;

  /** Starts the server. `open` must follow. */
  constructor(
    { name, server }: { name: string; server: Server },
    createLink: (listener: LinkListener) => Link,
    surroundings: Surroundings,
    events: ConnectionEvents,
  ) {
    this.#relay = new Relay(name, surroundings);
    this.#features = clientFeatures(server, this.#relay, surroundings.elicitationModes ?? []);
    this.#surroundings = surroundings;
    this.#peer = new Peer(createLink, {
      answer: this.#features.answer,
      onNotification: (method, params) => {
        if (method === "notifications/progress") this.#reportProgress(params);
        else if (method === "notifications/message") this.#relay.log(params);
        else if (method === "notifications/elicitation/complete") this.#relay.complete(params);
        else {
          this.#protocol?.hear?.(method, params);
          events.onNotification(method, params);
        }
      },
      onError: (error) => this.#log(error),
      onClose: () => {
        this.#closed.abort();
        events.onClose();
      },
    });
  }

  get isOpen(): boolean {
    return this.#peer.link.isOpen;
  }

  /** The server's answer to the handshake. */
  get welcome(): JsonObject {
    return this.#protocol?.welcome ?? {};
  }

  async open(): Promise<void> {
    try {
      this.#protocol = await withinTime(this.#surroundings.clock, SETUP_MS, () => this.#shakeHands());
    } catch (error) {
      // Only once the process has ended are its exit code and the last of its stderr known.
      await this.close();
      throw this.#explain(error);
    }
  }

  /** Sends any request once. Rejects with the server's `RpcError`, or with a `RequestFailure`. */
  async request(request: Request, options: SendingOptions): Promise<JsonObject> {
    const { signal, onProgress } = options;
    if (!this.#protocol || !this.isOpen) throw this.#explain(new RequestFailure(unsent("It has stopped.")));
    const token = onProgress && this.#nextProgressToken++;
    if (onProgress) this.#progressListeners.set(token, onProgress);
    // Pawl lists for itself, at any time, and a listing leads to no question.
    const work = request.method.endsWith("/list") ? undefined : this.#relay.begin(options);
    this.#requestsUnderWay++;
    try {
      return await this.#protocol.request(token ? askingForProgress(request, token) : request, signal, work);
    } catch (error) {
      if (work && error instanceof RpcError && error.code === URLS_REQUIRED) this.#relay.requireUrls(work, error.data);
      throw error instanceof RpcError ? error : this.#explain(error);
    } finally {
      if (work) this.#relay.end(work, { isCancelled: signal.aborted });
      this.#progressListeners.delete(token);
      this.#requestsUnderWay--;
      if (!this.isOpen) this.retire();
    }
  }

  /** Closes once no request waits for an answer. */
  retire(): void {
    if (this.#requestsUnderWay === 0) void this.close();
  }

  close(): Promise<void> {
    return this.#peer.link.close();
  }

  diagnosis(): string {
    return this.#surroundings.maskText(this.#peer.link.diagnosis());
  }

  /** `initialize` goes first, because some older servers exit or fall silent on a first request that they don't know. */
  async #shakeHands(): Promise<Protocol> {
    const { clock } = this.#surroundings;
    await this.#peer.link.start();
    try {
      return await openSession(this.#peer, this.#features.capabilities(), clock);
    } catch (error) {
      const status = error instanceof RequestFailure ? error.status : undefined;
      if (!(error instanceof RpcError || (status && HANDSHAKE_REFUSALS.has(status) && this.isOpen))) throw error;
      const { StatelessProtocol } = await import("./protocols/stateless.js");
      const protocol = new StatelessProtocol(this.#peer, this.#features, clock);
      await withinTime(clock, DISCOVERY_MS, () => protocol.open(this.#closed)).catch((second) => {
        // The first refusal tells why neither generation works, unless the second is one that can be mended.
        throw second instanceof RequestFailure && (second.remedy || second.status === 401) ? second : error;
      });
      return protocol;
    }
  }

  #reportProgress({ progressToken, progress, total, message }: JsonObject): void {
    if (typeof progress !== "number") return;
    this.#progressListeners.get(progressToken)?.({
      progress,
      ...(typeof total === "number" && { total }),
      ...(typeof message === "string" && { message }),
    });
  }

  /** Masks the error, and adds what is known of why the server ended. */
  #explain(error: unknown): Error {
    const reason = this.#surroundings.maskText(messageOf(error));
    const diagnosis = this.isOpen ? "" : this.diagnosis();
    const message = diagnosis && reason === CLOSED.message ? diagnosis : `${reason} ${diagnosis}`.trim();
    return error instanceof RequestFailure ? error.saying(message) : new Error(message);
  }

  #log(error: Error): void {
    const { logger, maskText } = this.#surroundings;
    const excerpt = (text: string) => maskText(text).slice(0, LOGGED_CHARS);
    if (error instanceof MalformedLineError) logger.warn({ line: excerpt(error.line) }, error.message);
    else if (logger.isLevelEnabled("debug")) logger.debug(excerpt(error.message));
  }
}

function askingForProgress(request: Request, progressToken: number): Request {
  const { params } = request;
  return { ...request, params: { ...params, _meta: { ...(params._meta as JsonObject | undefined), progressToken } } };
}
