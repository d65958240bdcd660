import type { Message } from "../../../common/json-rpc.js";
import { LIMITS } from "../../../common/limits.js";
import { lost, TOO_LARGE, unsent } from "../../answers.js";
import { createSseTransport } from "../../sdk/sse.js";
import type { HttpTransport } from "../../sdk/transport.js";
import { RequestFailure } from "../failures.js";
import { type HttpEndpoint, metered } from "./http-endpoint.js";
import type { Link, LinkListener } from "./link.js";

/** The HTTP+SSE transport of 2024-11-05. One stream carries every answer, and the session ends with it. */
export class SseLink implements Link {
  isOpen = true;
  readonly #endpoint: HttpEndpoint;
  readonly #listener: LinkListener;
  readonly #transport: HttpTransport;
  #bytesSinceMessage = 0;
  #failStart: (failure: unknown) => void = () => {};

  constructor(endpoint: HttpEndpoint, listener: LinkListener) {
    this.#endpoint = endpoint;
    this.#listener = listener;
    this.#transport = createSseTransport({
      ...endpoint.server,
      fetch: (url, init = {}) => (init.method === "POST" ? this.#post(url, init) : this.#openStream(url, init)),
      onError: listener.onError,
      onMessage: (message) => {
        this.#bytesSinceMessage = 0;
        listener.onMessage(message);
      },
    });
  }

  start(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#failStart = reject;
      this.#transport.start().then(resolve, reject);
    });
  }

  send(message: Message): Promise<void> {
    return this.#transport.send(message);
  }

  setProtocolVersion(version: string): void {
    this.#transport.setProtocolVersion(version);
  }

  diagnosis(): string {
    return "";
  }

  close(): Promise<void> {
    return this.#end();
  }

  async #end(failure?: RequestFailure): Promise<void> {
    this.isOpen = false;
    this.#failStart(new RequestFailure(unsent("Its stream ended before it named an endpoint.")));
    this.#listener.onClose(failure);
    // Left open, the SDK would reconnect into a new session that has had no handshake.
    await this.#transport.close();
  }

  async #openStream(url: string | URL, init: RequestInit): Promise<Response> {
    const response = await this.#endpoint.fetch(url, init, { inSession: false }).catch((failure) => {
      // The SDK would pass on only its text.
      this.#failStart(failure);
      throw failure;
    });
    if (response.status !== 200) return response;
    const admit = (bytes: number) => {
      this.#bytesSinceMessage += bytes;
      if (this.#bytesSinceMessage > LIMITS.resultBytes) void this.#end(new RequestFailure(TOO_LARGE));
      return this.#bytesSinceMessage <= LIMITS.resultBytes;
    };
    const broken = new RequestFailure(lost("The connection ended before the answer came."));
    return metered(response, admit, () => void this.#end(broken));
  }

  async #post(url: string | URL, init: RequestInit): Promise<Response> {
    try {
      return await this.#endpoint.fetch(url, init, { inSession: true });
    } catch (error) {
      if (error instanceof RequestFailure && error.remedy?.is === "new_session") this.isOpen = false;
      throw error;
    }
  }
}
