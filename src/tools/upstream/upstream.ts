import { Cancellation } from "../../common/cancellation.js";
import { messageOf } from "../../common/errors.js";
import { isJsonObject, type JsonObject } from "../../common/json.js";
import { METHOD_NOT_FOUND } from "../../common/json-rpc.js";
import type { Answer, Listing } from "../../workflow/catalog.js";
import { describeDifference, type ServerLock } from "../../workflow/lock/index.js";
import type { Server } from "../../workflow/model.js";
import { ELICITATION_MODES } from "../caller.js";
import type { OutgoingCall, Source, Surroundings } from "../source.js";
import { Connector } from "./connector.js";
import { RequestFailure, RpcError } from "./failures.js";
import { Lister } from "./lister.js";
import type { Request } from "./protocols/protocol.js";
import { definitionsBy, readPages } from "./read-pages.js";
import { readTools } from "./read-tools.js";
import { UpstreamResources } from "./resources.js";
import { SETUP_MS, withinTime } from "./time-limit.js";
import { answerOfError, answerOfRelayed, answerOfResult } from "./tool-answers.js";

/** A client waits for this list, and clients give up after a minute. */
const RESOURCES_PAGE_MS = 30_000;

interface UpstreamOptions {
  readonly lock: ServerLock | undefined;
  readonly onListingChange: () => void;
}

/** One server of the workflow, as a source of tools, prompts and resources. */
export class Upstream implements Source {
  readonly resources: UpstreamResources | undefined;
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
      onRestart: () => {
        this.#lister.invalidate();
        this.resources?.resume();
      },
      onLogin: () => this.#lister.relist(),
      onNotification: (method, params) => {
        if (outdatesListing(server, method, params)) this.#lister.invalidate();
        this.resources?.hear(method, params);
      },
    });
    this.resources = server.relays?.includes("resources")
      ? new UpstreamResources({
          logger,
          request: (method, params) => this.#ask(method, params, RESOURCES_PAGE_MS),
          report: (method, error) => this.#report(method, error),
        })
      : undefined;
    this.#lister = new Lister({
      clock: surroundings.clock,
      patienceMs: surroundings.listingPatienceMs,
      provisional: lock?.hasAllSchemas ? lock.listing : undefined,
      read: async () => {
        const live = await this.#readListing();
        const modes = new Set(surroundings.elicitationModes);
        return lock?.screen(live, { mayAskAll: ELICITATION_MODES.every((mode) => modes.has(mode)) }) ?? live;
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
    const terms = this.#lock ? { ...call, vet: () => this.#confirm(call) } : call;
    let answer: Answer;
    try {
      const result = await this.#connector.request(this.#requestOf(call), terms);
      answer = call.relayed ? answerOfRelayed(result) : answerOfResult(result);
    } catch (error) {
      if (error instanceof RpcError)
        answer = call.relayed ? answerOfRelayed(error) : answerOfError(error, this.#server);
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

  #requestOf({ tool, arguments: args, relayed, meta }: OutgoingCall): Request {
    const _meta = meta && { _meta: meta };
    if (relayed) return { method: tool, params: { ...args, ..._meta } };
    const inputSchema = this.listing.tools.get(tool)?.inputSchema;
    return { method: "tools/call", params: { name: tool, arguments: args, ..._meta }, inputSchema };
  }

  /** INVARIANT: under a lock, no call leaves before this run of the server has listed its tool or prompt as locked. */
  async #confirm({ tool, relayed, arguments: { name, ref } }: OutgoingCall): Promise<void> {
    const prompt = isJsonObject(ref) ? ref.name : name;
    if (relayed && prompt === undefined) return;
    await this.#lister.confirm();
    const { tools, prompts, fault } = this.listing;
    if (relayed ? prompts?.has(String(prompt)) : tools.has(tool)) return;
    throw new Error(fault ?? `${this.#label} has no such ${relayed ? "prompt" : "tool"} in the workflow's lock.`);
  }

  async #readListing(): Promise<Listing> {
    const { logger, maskText } = this.#surroundings;
    const { relays = [] } = this.#server;
    const { capabilities, instructions: text } = (await this.#connector.connect()).welcome;
    const lacks = (kind: string) => isJsonObject(capabilities) && !capabilities[kind];
    const pagesOf = (method: string) => (cursor?: string) => this.#ask(method, cursor ? { cursor } : {});

    const tools = await readTools(pagesOf("tools/list"), logger).catch((error) => {
      if (relays.length > 0 && lacks("tools") && error instanceof RpcError) return new Map();
      throw new Error(`${this.#label} could not list its tools. ${maskText(messageOf(error))}`);
    });
    const readPrompts = () =>
      readPages("prompts", pagesOf("prompts/list"), logger).then(
        (entries) => definitionsBy("name", entries),
        (error) => {
          // Trouble with prompts costs the server no tool.
          this.#report("prompts/list", error);
          return this.listing.prompts;
        },
      );
    const hasInstructions = relays.includes("instructions") && typeof text === "string" && text.trim() !== "";
    return {
      tools,
      ...(relays.includes("prompts") && { prompts: lacks("prompts") ? new Map() : await readPrompts() }),
      ...(hasInstructions && { instructions: new Map([["instructions", { text }]]) }),
    };
  }

  /** A request of Pawl's own, which no caller's timeout covers. */
  #ask(method: string, params: JsonObject, limitMs = SETUP_MS): Promise<JsonObject> {
    const { clock } = this.#surroundings;
    const deadline = clock.now() + limitMs;
    return withinTime(
      clock,
      limitMs,
      (signal) => this.#connector.request({ method, params }, { isWrite: false, deadline, signal }),
      this.#closed,
    );
  }

  #report(method: string, error: unknown): void {
    const { logger, maskText } = this.#surroundings;
    if (this.#closed.aborted || (error instanceof RpcError && error.code === METHOD_NOT_FOUND)) return;
    logger.warn(`${this.#label} failed at ${method}. ${maskText(messageOf(error))}`);
  }
}

function outdatesListing({ relays = [] }: Server, method: string, { notifications }: JsonObject): boolean {
  if (method === "notifications/prompts/list_changed") return relays.includes("prompts");
  // A subscription hears only of later changes, so the lists are also read again whenever one to them begins.
  if (method !== "notifications/subscriptions/acknowledged") return method === "notifications/tools/list_changed";
  return !(isJsonObject(notifications) && notifications.resourceSubscriptions);
}
