import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  type JSONRPCRequest,
  McpError,
  type RequestId,
  type Result,
} from "@modelcontextprotocol/sdk/types.js";
import type { Signal } from "../common/cancellation.js";
import { PawlError } from "../common/errors.js";
import type { Json } from "../common/json.js";
import { VERSION } from "../common/version.js";
import type { Progress, Runs } from "../runs/index.js";
import type { ToolResult } from "../workflow/index.js";
import { divertCalls } from "./call-lane.js";
import { type CallObserver, Connection, failureResult, type ToolCall, traceContextOf } from "./connection.js";
import { decisionOf, formFor } from "./elicitation.js";
import type { RunChoiceOptions } from "./run-choice.js";
import { NO_VALIDATOR, SessionQuestions } from "./session-questions.js";
import { chooseView, START, STATUS, type ViewChoice } from "./views.js";

export interface SessionOptions extends Omit<RunChoiceOptions, "actor"> {
  readonly view: ViewChoice;
  /** The transport has closed. */
  readonly onClose?: () => void;
  readonly observe?: CallObserver;
}

/** One client's MCP session, on any transport. It starts no upstream and no run until it is asked for something. */
export class McpSession {
  readonly #server: Server;
  readonly #options: SessionOptions;
  readonly #answering = new Set<Promise<unknown>>();
  #runs: Runs;
  #connection: Connection | undefined;
  #questions: SessionQuestions | undefined;
  #inherits: Promise<string | undefined> | undefined;

  constructor(runs: Runs, options: SessionOptions) {
    const { name, description } = runs.workflow;
    this.#runs = runs;
    this.#options = options;
    this.#server = new Server(
      { name: "pawl", title: name, version: VERSION },
      {
        capabilities: { tools: { listChanged: true } },
        instructions: instructionsFor(description, options),
        jsonSchemaValidator: NO_VALIDATOR,
      },
    );
    this.#server.fallbackRequestHandler = (request) => this.#track(this.#answerOther(request));
    this.#server.onclose = () => {
      // A request that is under way may yet take hold of a run.
      void Promise.allSettled(this.#answering).then(() => this.#connection?.close());
      options.onClose?.();
    };
  }

  connect(transport: Transport): Promise<void> {
    const connected = this.#server.connect(transport);
    this.#questions = new SessionQuestions(transport);
    divertCalls(transport, (request, signal) => this.#track(this.#answerCall(request, signal)));
    return connected;
  }

  /** Never rejects for a fault that the user can mend. */
  async callTool(call: ToolCall): Promise<ToolResult> {
    try {
      return await this.#connect().callTool(call);
    } catch (error) {
      if (error instanceof PawlError) return failureResult(error);
      throw error;
    }
  }

  /** Goes on, in the same run, under another version of the workflow. */
  switchTo(runs: Runs): void {
    this.#runs = runs;
    if (!this.#connection) return;
    this.#inherits = this.#connection.handOver();
    this.#connection = undefined;
    this.#tellListChanged();
  }

  /** The client's input has ended. Resolves once its requests are answered. */
  async leave(): Promise<void> {
    // Requests that came with the end of the input are still on their way in.
    await new Promise(setImmediate);
    this.#connection?.leave();
    await Promise.allSettled(this.#answering);
    await new Promise(setImmediate);
  }

  close(): Promise<void> {
    return this.#server.close();
  }

  #connect(): Connection {
    if (!this.#connection) {
      const client = this.#server.getClientVersion()?.name;
      this.#connection = new Connection(this.#runs, {
        ...this.#options,
        view: chooseView(this.#options.view, client),
        actor: `client:${client?.slice(0, 100) ?? "unknown"}`,
        inherits: this.#inherits,
        onListChanged: () => this.#tellListChanged(),
      });
    }
    return this.#connection;
  }

  #tellListChanged(): void {
    this.#server.sendToolListChanged().catch(() => {});
  }

  async #answerOther({ method }: JSONRPCRequest): Promise<Result> {
    if (method === "tools/list") return { tools: await this.#connect().listTools() };
    // That includes `server/discover`, on which newer clients fall back to a revision with a live tool list.
    throw new McpError(ErrorCode.MethodNotFound, "Method not found");
  }

  async #answerCall({ id, params }: JSONRPCRequest, signal: Signal): Promise<Result> {
    if (typeof params?.name !== "string") throw new McpError(ErrorCode.InvalidParams, "A call needs a tool's name.");
    // An `initialize` that came with this call chooses the view, and the SDK has yet to read it.
    const isPiped = !this.#server.getClientVersion();
    if (isPiped) await new Promise(setImmediate);

    const progressToken = params._meta?.progressToken;
    const report = (progress: Progress) => {
      if (progressToken === undefined) return;
      this.#server
        .notification(
          { method: "notifications/progress", params: { ...progress, progressToken } },
          { relatedRequestId: id },
        )
        .catch(() => {});
    };
    const call: ToolCall = {
      tool: params.name,
      arguments: (params.arguments ?? {}) as Json,
      patient: true,
      isPiped,
      signal,
      onProgress: progressToken === undefined ? undefined : report,
      askUser: this.#askUserFor(id),
      meta: traceContextOf(params._meta),
    };
    return this.#options.observe?.(call, (observed) => this.callTool(observed)) ?? this.callTool(call);
  }

  /** The way to put an approval to the client's user during a request, if the client has one. */
  #askUserFor(requestId: RequestId): ToolCall["askUser"] {
    if (!this.#server.getClientCapabilities()?.elicitation?.form) return undefined;
    return async (approval, withdrawn) => {
      const client = this.#server.getClientVersion()?.name ?? "unknown";
      const answer = await this.#questions?.ask(formFor(approval, client), requestId, withdrawn);
      return answer && decisionOf({ action: answer.action, content: answer.content }, client);
    };
  }

  #track(answer: Promise<Result>): Promise<Result> {
    const forget = () => this.#answering.delete(answer);
    this.#answering.add(answer);
    answer.then(forget, forget);
    return answer;
  }
}

export function instructionsFor(
  description: string | undefined,
  { view, runName }: Pick<SessionOptions, "view" | "runName">,
): string {
  const first =
    runName !== undefined ? STATUS : view === "fixed" ? START : `${START} if it is listed, and else with ${STATUS}`;
  const guide = `The tools on offer change as the work moves on. Begin with ${first}, and follow the briefing in each result.`;
  return description ? `${description}\n\n${guide}` : guide;
}
