import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  ErrorCode,
  McpError,
  ProgressNotificationSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { messageOf } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import { VERSION } from "../../common/version.js";
import { MalformedLineError } from "../../stdio/index.js";
import type { Answer, ToolResult } from "../../workflow/catalog.js";
import type { Server } from "../../workflow/model.js";
import { bridgeError, CANCELLED_UNSENT, lost, type NoResult, toolError, unsent } from "../answers.js";
import type { OutgoingCall, Surroundings } from "../source.js";
import type { Progress } from "../toolbox.js";
import { CallLane } from "./call-lane.js";
import { type Link, LinkFailure, tidyAnswers } from "./link.js";
import { StdioLink } from "./stdio-link.js";

/** One odd tool must not lose the others, so a listing is read by `readTools` and not by the SDK. */
const ANY_RESULT = z.custom<JsonObject>();
/** Timeouts run on Pawl's clock, so the SDK's own is set as far off as a timer can be. */
const NEVER_MS = 2 ** 31 - 1;
/** For the handshake and each page of a listing. `npx -y` may have to download the server first. */
const SETUP_MS = 120_000;
const LOGGED_CHARS = 300;
const CLOSED = lost("The connection closed.");
const BRIDGE_CODES = new Set([ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout, ErrorCode.InternalError]);

/** One MCP session with one run of a server. */
export class Connection {
  readonly #link: Link;
  readonly #lane: CallLane;
  readonly #surroundings: Surroundings;
  readonly #trustsErrors: boolean;
  readonly #client = new Client({ name: "pawl", version: VERSION });
  readonly #progressListeners = new Map<unknown, (progress: Progress) => void>();
  #nextProgressToken = 1;
  #callsUnderWay = 0;

  /** Starts the server. `open` must follow. */
  static async create(server: Server, surroundings: Surroundings): Promise<Connection> {
    const link =
      server.type === "stdio"
        ? new StdioLink(server, surroundings.maskText)
        : new (await import("./http-link.js")).HttpLink(server);
    return new Connection(link, server, surroundings);
  }

  private constructor(link: Link, { trustsErrors = false }: Server, surroundings: Surroundings) {
    this.#trustsErrors = trustsErrors;
    this.#link = link;
    this.#lane = new CallLane(link.transport);
    this.#surroundings = surroundings;
    this.#client.onerror = (error) => this.#log(error);
    // The SDK's own `onprogress` drops a report that arrives together with the result.
    this.#client.setNotificationHandler(ProgressNotificationSchema, ({ params }) => {
      const { progressToken, _meta, ...progress } = params;
      this.#progressListeners.get(progressToken)?.(progress);
    });
  }

  get isOpen(): boolean {
    return this.#link.isOpen;
  }

  /** Shakes hands. `onClose` is called once, however the connection ends. */
  async open(events: { onToolsChanged: () => void; onClose: () => void }): Promise<void> {
    this.#client.onclose = events.onClose;
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, events.onToolsChanged);
    try {
      await this.#setUp(() => {
        const connected = this.#client.connect(this.#link.transport, { timeout: NEVER_MS });
        this.#lane.listen();
        tidyAnswers(this.#link.transport);
        return connected;
      });
    } catch (error) {
      // Only once the process has ended are its exit code and the last of its stderr known.
      await this.close();
      throw new Error(this.#explain(error));
    }
  }

  async listPage(cursor: string | undefined): Promise<JsonObject> {
    const request = { method: "tools/list", params: cursor === undefined ? {} : { cursor } };
    try {
      return await this.#setUp((signal) => this.#client.request(request, ANY_RESULT, { signal, timeout: NEVER_MS }));
    } catch (error) {
      throw new Error(this.#explain(error));
    }
  }

  async call({ tool, arguments: args, meta, signal, onProgress, depart }: OutgoingCall): Promise<Answer> {
    if (!this.isOpen) return unsent(`It has stopped. ${this.diagnosis()}`.trim());
    if (!depart()) return CANCELLED_UNSENT;
    const progressToken = onProgress && this.#nextProgressToken++;
    if (onProgress) this.#progressListeners.set(progressToken, onProgress);
    const _meta = meta || onProgress ? { ...meta, progressToken } : undefined;
    this.#callsUnderWay++;
    try {
      const result = await this.#lane.call({ name: tool, arguments: args, _meta }, signal);
      return {
        kind: "result",
        result: (Array.isArray(result.content) ? result : { ...result, content: [] }) as ToolResult,
      };
    } catch (error) {
      if (signal.aborted) return lost("The call was cancelled.");
      const verdict = this.#verdictOn(error);
      if (verdict) return { ...verdict, message: this.#explain(error) };
      const isUnsure = !this.#trustsErrors && error instanceof McpError && BRIDGE_CODES.has(error.code);
      return (isUnsure ? bridgeError : toolError)(messageOf(error));
    } finally {
      this.#progressListeners.delete(progressToken);
      this.#callsUnderWay--;
      if (!this.isOpen) this.retire();
    }
  }

  /** Closes once no call waits for an answer. */
  retire(): void {
    if (this.#callsUnderWay === 0) void this.close();
  }

  close(): Promise<void> {
    return this.#link.close();
  }

  diagnosis(): string {
    return this.#surroundings.maskText(this.#link.diagnosis());
  }

  #setUp<T>(step: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const controller = new AbortController();
      const stopTimer = this.#surroundings.clock.after(SETUP_MS, () => {
        reject(new Error(`It did not answer within ${SETUP_MS / 1000} s.`));
        controller.abort();
      });
      step(controller.signal).then(resolve, reject).finally(stopTimer);
    });
  }

  /** Undefined when the error is the server's own answer. */
  #verdictOn(error: unknown): NoResult | undefined {
    if (!(error instanceof McpError)) return lost(messageOf(error));
    if (error.data instanceof LinkFailure) return error.data.answer;
    // Servers use this code for their own errors too.
    const isClosed = error.code === ErrorCode.ConnectionClosed && this.#client.transport === undefined;
    return isClosed ? CLOSED : undefined;
  }

  #explain(error: unknown): string {
    const reason = this.#surroundings.maskText(this.#verdictOn(error)?.message ?? messageOf(error));
    const diagnosis = this.isOpen ? "" : this.diagnosis();
    return diagnosis && reason === CLOSED.message ? diagnosis : `${reason} ${diagnosis}`.trim();
  }

  #log(error: Error): void {
    const { logger, maskText } = this.#surroundings;
    const excerpt = (text: string) => maskText(text).slice(0, LOGGED_CHARS);
    if (error instanceof MalformedLineError) logger.warn({ line: excerpt(error.line) }, error.message);
    else if (logger.isLevelEnabled("debug")) logger.debug(excerpt(error.message));
  }
}
