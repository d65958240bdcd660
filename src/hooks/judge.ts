import { relative } from "node:path";
import { PawlError } from "../common/errors.js";
import { LOCAL } from "../common/identity.js";
import type { JsonObject } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { isInside, resolveLinks } from "../common/paths.js";
import { protectedPaths } from "../protected/index.js";
import { conversationOf, type RunHandle, type RunHost, type Runs } from "../runs/index.js";
import { entryNames } from "../setup/clients.js";
import { type CallInput, shorten, textOf } from "../states/index.js";
import type { ClientServer } from "../workflow/index.js";
import { barredPaths } from "./barred-paths.js";
import { briefingOf } from "./briefing.js";
import { explain, type HookAnswer, type HookRequest, type ToolRequest } from "./event.js";
import type { Outcome } from "./socket.js";

/** How long a hook waits while another call has the run's turn. */
const TURN_WAIT_MS = 2000;
/** How long it waits for its own look-ups, or for the steps that open a run. */
const WORK_WAIT_MS = 8000;
const LONGEST_REASON = 1200;
const BUSY = "The run is busy with another call. Try again when that has ended.";

type ClientCall = Pick<CallInput, "tool" | "arguments" | "together" | "edits" | "barred">;

/** Answers the hooks of one workflow. Each chat has a run, which bears the chat's id as its name. */
export class HookJudge {
  readonly #runs: Runs;
  readonly #server: ClientServer;
  readonly #ledger: string | undefined;
  readonly #vars: JsonObject | undefined;

  constructor(runs: Runs, { ledger, vars }: { ledger: string | undefined; vars?: JsonObject }) {
    const { client, name } = runs.workflow;
    if (!client) {
      const hint = "Add one, or take the hooks out with `pawl uninstall`.";
      throw new PawlError("invalid_workflow", `The workflow ${name} has no server of type: client.`, { hint });
    }
    this.#runs = runs;
    this.#server = client;
    this.#ledger = ledger;
    this.#vars = vars;
  }

  async judge(request: HookRequest): Promise<Outcome> {
    let handle: RunHandle | undefined;
    try {
      if (request.type === "tool" && this.#isOwnTool(request)) return { answer: {} };
      handle = await this.#runFor(request);
      return { answer: await this.#answer(request, handle?.host) };
    } catch (error) {
      return { fault: explain(error) };
    } finally {
      handle?.release();
    }
  }

  /** Pawl's own tools meet the gate when they reach its server. Clients respell a server's name in a tool's. */
  #isOwnTool({ tool, calls: [call], ownServer }: ToolRequest): boolean {
    const names = ownServer === undefined ? entryNames(this.#runs.workflow.name) : [ownServer];
    return tool === "mcp" && names.some((name) => [name, name.replaceAll("-", "_")].includes(String(call?.server)));
  }

  /** Only success lets a prompt start the next run, since an agent can cause a prompt, and can make a run fail. */
  async #runFor(request: HookRequest): Promise<RunHandle | undefined> {
    const id = await this.#runs.newestNamed(request.chat);
    const handle = id === undefined ? undefined : await this.#runs.open(id);
    if (request.type === "session" || request.type === "stop" || (handle && request.type === "tool")) return handle;
    if (handle && (await handle.host.peek()).status !== "succeeded") return handle;

    try {
      // The run may have succeeded only by what is due.
      if (handle && !handle.host.view.run.ended) await handle.host.operate({ type: "tick" });
    } finally {
      handle?.release();
    }
    const goal = request.type === "prompt" ? asGoal(request.prompt) : undefined;
    const start = { owner: LOCAL.id, actor: actorOf(request), name: request.chat, replaces: id, vars: this.#vars };
    const started = await this.#runs.start({ ...start, goal, conversation: conversationOf("chat", request.chat) });
    if (started !== "rate_limited") return started;
    throw new PawlError("refused", "Too many runs were started in the past hour. Try again later.");
  }

  async #answer(request: HookRequest, host: RunHost | undefined): Promise<HookAnswer> {
    if (request.type === "session") {
      return { context: briefingOf(host ? await host.peek() : this.#runs.preview({ vars: this.#vars }), "whole") };
    }
    if (!host) return {};
    await this.#runs.listUpstreams();
    const conversation = conversationOf("chat", request.chat);
    if (request.type === "prompt") {
      const { after } = await host.status({ used: true, conversation, answerWithinMs: WORK_WAIT_MS });
      return { context: briefingOf(after, "whole") };
    }

    const call = request.type === "tool" ? this.#callOf(request) : { tool: `${this.#server.name}.stop`, arguments: {} };
    const { reply, after } = await callPromptly(host, { ...call, native: true, actor: actorOf(request), conversation });
    const isBusy = reply.code === "cancelled";
    if (reply.outcome === "success" || (isBusy && request.type === "stop")) return {};
    const subject = request.type === "tool" ? `Pawl denied ${subjectOf(request, call)}` : "Pawl asks you to go on";
    const reason = isBusy ? BUSY : shorten(textOf(reply.result), LONGEST_REASON);
    return { denial: `${subject}: ${reason}\n\n${briefingOf(after, "reminder")}` };
  }

  #callOf({ tool, calls, edits, cwd: clientCwd }: ToolRequest): ClientCall {
    const use = `${this.#server.name}.${tool}`;
    if (tool !== "read" && tool !== "search" && tool !== "edit") {
      return { tool: use, arguments: calls[0] ?? {}, together: calls.slice(1) };
    }
    const cwd = resolveLinks(this.#server.cwd);
    const paths = calls.map(({ path }) => String(path));
    const argumentsFor = (path: string) => ({ path: isInside(path, cwd) ? relative(cwd, path) || "." : path });
    // The client keeps its settings where it was started, which need not be where the workflow is.
    const around = [...new Set([cwd, clientCwd])].map((folder) =>
      protectedPaths(this.#runs.workflow, { cwd: folder, ledger: this.#ledger }),
    );
    const whyBarred = barredPaths(
      { hidden: around.flatMap(({ hidden }) => hidden), readOnly: around.flatMap(({ readOnly }) => readOnly) },
      tool,
    );
    for (const path of paths) {
      const why = whyBarred(path);
      if (why) return { tool: use, arguments: argumentsFor(path), barred: `${argumentsFor(path).path} ${why}` };
    }
    const [first = {}, ...together] = paths.map(argumentsFor);
    return {
      tool: use,
      arguments: first,
      together,
      edits: edits?.map((edit) => ({ ...edit, ...argumentsFor(edit.path) })),
    };
  }
}

/** A call that is given up is cancelled, so that it is not allowed later, when the client has been told no. */
async function callPromptly(host: RunHost, call: Omit<CallInput, "type" | "id">) {
  const timeout = new AbortController();
  const hasOthersAhead = () => host.view.run.jobs.some((job) => !job.native) || host.view.opensWithSteps;
  const timers = [
    setTimeout(() => hasOthersAhead() && timeout.abort(), TURN_WAIT_MS),
    setTimeout(() => timeout.abort(), WORK_WAIT_MS),
  ];
  try {
    return await host.call(call, { signal: timeout.signal, answerWithinMs: Infinity });
  } finally {
    timers.forEach(clearTimeout);
  }
}

function subjectOf({ name }: ToolRequest, { together }: ClientCall): string {
  return `${shorten(name, 100)}${together?.length ? " as a whole" : ""}`;
}

function asGoal(prompt: string): string {
  const { read } = new TextEncoder().encodeInto(prompt, new Uint8Array(LIMITS.goalBytes - Buffer.byteLength("…")));
  return shorten(prompt, read);
}

function actorOf({ client }: HookRequest): string {
  return `client:${client}`;
}
