import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { type Message, requestIdOf } from "../../../common/json-rpc.js";
import { LIMITS } from "../../../common/limits.js";
import { LineTransport } from "../../../stdio/index.js";
import type { StdioServer } from "../../../workflow/model.js";
import { TOO_LARGE, unsent } from "../../answers.js";
import { RequestFailure } from "../failures.js";
import type { Link, LinkListener } from "./link.js";
import { ProcessTree, withinGrace } from "./process-tree.js";

/** Far more than is shown, so that masking sees the whole of a secret that the shown part begins in. */
const KEPT_STDERR_CHARS = 16_000;
const SHOWN_STDERR_CHARS = 1000;

/** Starts a server as a child process and talks to it over its stdin and stdout. */
export class StdioLink implements Link {
  readonly #transport: LineTransport;
  readonly #server: StdioServer;
  readonly #maskText: (text: string) => string;
  readonly #tree: ProcessTree;
  #stderr = "";
  #spawnError: NodeJS.ErrnoException | undefined;
  /** Pawl ended the process, so how it exited explains nothing. */
  #wasDismissed = false;
  #closing: Promise<void> | undefined;

  constructor(server: StdioServer, maskText: (text: string) => string, listener: LinkListener) {
    this.#server = server;
    this.#maskText = maskText;
    this.#tree = new ProcessTree(server);
    const { child } = this.#tree;
    child.on("exit", () => void this.#shutDown());
    child.on("error", (error) => {
      this.#spawnError = error;
      void this.#shutDown();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR_CHARS);
    });
    this.#transport = new LineTransport(child.stdout, child.stdin, {
      maxBytes: LIMITS.resultBytes,
      onEnd: () => void this.#shutDown(),
      onOversize: (id, { hasMethod }) => {
        if (id !== undefined && !hasMethod) listener.onFailure(id, new RequestFailure(TOO_LARGE));
      },
      onUnsent: (message) => {
        void this.#shutDown();
        const id = requestIdOf(message);
        if (id !== undefined) listener.onFailure(id, new RequestFailure(unsent("It has stopped.")));
      },
    });
    this.#transport.onmessage = (message) => listener.onMessage(message);
    this.#transport.onerror = listener.onError;
    this.#transport.onclose = listener.onClose;
  }

  get isOpen(): boolean {
    return this.#closing === undefined;
  }

  start(): Promise<void> {
    return this.#transport.start();
  }

  send(message: Message): Promise<void> {
    return this.#transport.send(message);
  }

  diagnosis(): string {
    const stderr = this.#maskText(stripVTControlCharacters(this.#stderr)).trim().slice(-SHOWN_STDERR_CHARS);
    return [this.#ending(), stderr && `Its stderr ends:\n${stderr}`].filter(Boolean).join(" ");
  }

  close(): Promise<void> {
    if (this.isOpen) this.#wasDismissed = true;
    return this.#shutDown();
  }

  #shutDown(): Promise<void> {
    this.#closing ??= this.#release();
    return this.#closing;
  }

  async #release(): Promise<void> {
    const { stdin, stdout, stderr } = this.#tree.child;
    await this.#tree.stop();
    // An answer written just before the end still counts, but a process that left the group may hold the pipes for good.
    await withinGrace(() => stdout.closed && stderr.closed);
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
    await this.#transport.close();
  }

  #ending(): string {
    const { command, cwd } = this.#server;
    const { exitCode, signalCode } = this.#tree.child;
    if (this.#spawnError && !existsSync(cwd)) return `Its folder ${cwd} does not exist. Correct "cwd".`;
    if (this.#spawnError?.code === "ENOENT") {
      const cure = /\s/.test(command)
        ? 'Put only the program in "command", and its arguments in "args".'
        : "Install it, or give its absolute path: a desktop app may have a shorter PATH than your shell.";
      return `The command "${command}" was not found. ${cure}`;
    }
    if (this.#spawnError) return `The command "${command}" can't be run (${this.#spawnError.code}).`;
    if (this.#wasDismissed) return "";
    if (signalCode !== null) return `It was ended by ${signalCode}.`;
    return exitCode === null ? "" : `It exited with code ${exitCode}.`;
  }
}
