import { Cancellation } from "../../common/cancellation.js";
import { messageOf } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import type { Answer, Listing } from "../../workflow/catalog.js";
import { describeDifference, type ServerLock } from "../../workflow/lock/index.js";
import type { Server } from "../../workflow/model.js";
import type { OutgoingCall, Source, Surroundings } from "../source.js";
import { Connector } from "./connector.js";
import { RequestFailure, RpcError } from "./failures.js";
import { Lister } from "./lister.js";
import { readTools } from "./read-tools.js";
import { SETUP_MS, withinTime } from "./time-limit.js";
import { answerOfError, answerOfResult } from "./tool-answers.js";

/** A subscription hears only of later changes, so the tools are also listed again whenever one begins. */
const TOOLS_MAY_HAVE_CHANGED = ["notifications/tools/list_changed", "notifications/subscriptions/acknowledged"];

interface UpstreamOptions {
  readonly lock: ServerLock | undefined;
  readonly onListingChange: () => void;
}

/** One server of the workflow, as a source of tools. */
export class Upstream implements Source {
  readonly #label: string;
  readonly #server: Server;
  readonly #surroundings: Surroundings;
  readonly #connector: Connector;
  readonly #lister: Lister;
  readonly #lock: ServerLock | undefined;
  readonly #closed = new Cancellation();

  constructor(name: string, server: Server, surroundings: Surroundings, { lock, onListingChange }: UpstreamOptions) {
    const logger = surroundings.logger.child({ server: name });
    this.#label = `Server "${name}"`;
    this.#server = server;
    this.#lock = lock;
    this.#surroundings = { ...surroundings, logger };
    this.#connector = new Connector(name, server, this.#surroundings, {
      onRestart: () => this.#lister.invalidate(),
      onLogin: () => this.#lister.relist(),
      onNotification: (method) => {
        if (TOOLS_MAY_HAVE_CHANGED.includes(method)) this.#lister.invalidate();
      },
    });
    this.#lister = new Lister({
      clock: surroundings.clock,
      patienceMs: surroundings.listingPatienceMs,
      provisional: lock?.hasAllSchemas ? lock.listing : undefined,
      read: async () => {
        const live = { tools: await this.#readTools() };
        return lock?.screen(live) ?? live;
      },
      describeDelay: (waitedMs) =>
        `${this.#label} has not listed its tools after ${waitedMs / 1000} s, and may still be starting. ${this.#connector.diagnosis()}`.trim(),
      onFailure: (fault) => logger.warn(fault),
      onChange: () => {
        for (const difference of this.listing.withheld ?? []) {
          logger.warn(`Withheld until the next \`pawl lock\`: ${describeDifference(difference)}.`);
        }
        onListingChange();
      },
    });
  }

  get listing(): Listing {
    return this.#lister.listing;
  }

  get starting(): Promise<void> | undefined {
    return this.#lister.starting;
  }

  get isProvisional(): boolean {
    return this.#lister.isProvisional;
  }

  list(): Promise<void> | undefined {
    return this.#lister.list();
  }

  async call(call: OutgoingCall): Promise<Answer> {
    const { tool, meta } = call;
    const params = { name: tool, arguments: call.arguments, ...(meta && { _meta: meta }) };
    const request = { method: "tools/call", params, inputSchema: this.listing.tools.get(tool)?.inputSchema };
    const terms = this.#lock ? { ...call, vet: () => this.#confirm(tool) } : call;
    let answer: Answer;
    try {
      answer = answerOfResult(await this.#connector.request(request, terms));
    } catch (error) {
      if (error instanceof RpcError) answer = answerOfError(error, this.#server);
      else if (!(error instanceof RequestFailure)) throw error;
      else
        return {
          ...error.answer,
          message: `${this.#label} gave no result. ${this.#surroundings.maskText(error.message)}`,
        };
    }
    this.#connector.noteHealthy();
    return answer;
  }

  close(): Promise<void> {
    this.#lister.stop();
    this.#closed.abort();
    return this.#connector.close();
  }

  /** INVARIANT: under a lock, no call leaves before this run of the server has listed the tool as it was locked. */
  async #confirm(tool: string): Promise<void> {
    await this.#lister.confirm();
    const { tools, fault } = this.listing;
    if (!tools.has(tool)) throw new Error(fault ?? `${this.#label} has no such tool in the workflow's lock.`);
  }

  async #readTools(): Promise<Listing["tools"]> {
    const { logger, maskText } = this.#surroundings;
    await this.#connector.connect();
    try {
      return await readTools((cursor) => this.#listPage(cursor), logger);
    } catch (error) {
      throw new Error(`${this.#label} could not list its tools. ${maskText(messageOf(error))}`);
    }
  }

  #listPage(cursor: string | undefined): Promise<JsonObject> {
    const { clock } = this.#surroundings;
    const request = { method: "tools/list", params: { ...(cursor !== undefined && { cursor }) } };
    const deadline = clock.now() + SETUP_MS;
    return withinTime(
      clock,
      SETUP_MS,
      (signal) => this.#connector.request(request, { isWrite: false, deadline, signal }),
      this.#closed,
    );
  }
}
