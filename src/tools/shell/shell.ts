import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { messageOf } from "../../common/errors.js";
import { isInside, resolveLinks } from "../../common/paths.js";
import { quoteForShell } from "../../common/shell-words.js";
import type { Answer } from "../../workflow/catalog.js";
import type { ShellServer } from "../../workflow/model.js";
import { type CommandArguments, commandArguments } from "../../workflow/shell.js";
import { CANCELLED_UNSENT, unsent } from "../answers.js";
import type { OutgoingCall, Surroundings } from "../source.js";
import { type Defer, prepareFiles } from "./file-rights.js";
import { Command, startScript } from "./launch.js";
import { makePrivateFolder, removeAbandonedFolders, removeFolder } from "./private-folder.js";
import { Sandbox, whyNoSandbox } from "./sandbox.js";

const PROGRESS_MS = 500;
const LONGEST_OUTPUT_IN_A_FAULT = 700;
const CUT_OFF: Answer = { kind: "lost", code: "cancelled", message: "The command was ended before it was done." };
const NAMESPACES_HINT =
  "On Linux, bubblewrap must be allowed to make user namespaces: on Ubuntu by an AppArmor profile for it, and in a " +
  "container by that container's settings.";

/** Runs the commands of one server of `type: shell`, each in a sandbox of its own. */
export class Shell {
  readonly #server: ShellServer;
  readonly #surroundings: Surroundings;
  readonly #programFolders: string[];
  readonly #commands = new Set<Command>();
  readonly #work = new Set<Promise<unknown>>();
  /** The helper that all commands without a network share. It has a folder to itself. */
  #shared: { sandbox: Sandbox; folder: string } | undefined;
  #isClosed = false;

  constructor(server: ShellServer, surroundings: Surroundings) {
    this.#server = server;
    this.#surroundings = surroundings;
    this.#programFolders = trustedProgramFolders(server);
  }

  run(call: OutgoingCall): Promise<Answer> {
    const undos: (() => unknown)[] = [];
    const undoAll = () => Promise.all(undos.map((undo) => this.#tidy(undo)));
    return this.#track(this.#run(call, (undo) => undos.push(undo)).finally(undoAll));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const command of this.#commands) command.kill();
    while (this.#work.size > 0) await Promise.allSettled(this.#work);
    if (!this.#shared) return;
    const { sandbox, folder } = this.#shared;
    sandbox.close();
    await this.#tidy(() => removeFolder(folder));
    await this.#tidy(removeAbandonedFolders);
  }

  async #run(call: OutgoingCall, defer: Defer): Promise<Answer> {
    // A tool may have arguments of its own, from which it builds its command.
    const { data: args, error } = commandArguments.strip().safeParse(call.arguments);
    if (!args) return notRun(error.issues.map(({ path, message }) => `${path.join(".")} ${message}.`).join(" "));
    let line: string;
    try {
      line = await this.#confine(args, defer);
    } catch (cause) {
      return notRun(this.#surroundings.maskText(messageOf(cause)));
    }
    if (this.#isClosed || !call.depart()) return CANCELLED_UNSENT;
    return this.#watch(new Command(line, this.#programFolders), call, defer);
  }

  /** Readies the disk for a command, and returns the line that runs it confined. */
  async #confine(args: CommandArguments, defer: Defer): Promise<string> {
    const { write = [], network: hosts = [] } = args;
    const [server, programFolders] = [this.#server, this.#programFolders];
    const fault = whyNoSandbox(programFolders, { needsNetwork: hosts.length > 0 });
    if (fault) throw new Error(fault);
    const guarded = this.#surroundings.protection?.(server.cwd);
    if (!guarded) throw new Error("INVARIANT: a shell was not told what to protect.");

    const folder = makePrivateFolder();
    // The answer does not wait for this, since a package manager may have filled it.
    defer(() => void this.#track(this.#tidy(() => removeFolder(folder))));
    const [temporary, start] = [subfolder(folder, "tmp"), subfolder(folder, "start")];
    const script = join(start, "command");
    writeFileSync(script, startScript(args, server, temporary));
    const programs = programFolders.filter((one) => !isInside(resolveLinks(server.cwd), one));
    const files = prepareFiles(server, write, { ...guarded, readOnly: [...guarded.readOnly, ...programs] }, defer);

    const sandbox = hosts.length > 0 ? new Sandbox({ socketFolder: start, programFolders }) : this.#sharedSandbox();
    if (hosts.length > 0) defer(() => sandbox.close());
    return sandbox.wrap({
      ...files,
      command: `. ${quoteForShell(script)}`,
      writable: [...files.writable, temporary],
      shown: [start],
      hosts,
      closedPorts: guarded.ports,
      unixSockets: server.unixSockets,
    });
  }

  #sharedSandbox(): Sandbox {
    if (this.#shared?.sandbox.isAlive) return this.#shared.sandbox;
    const folder = makePrivateFolder();
    const sandbox = new Sandbox({ socketFolder: folder, programFolders: this.#programFolders });
    this.#shared = { sandbox, folder };
    return sandbox;
  }

  async #watch(command: Command, call: OutgoingCall, defer: Defer): Promise<Answer> {
    const { clock, maskText } = this.#surroundings;
    const { stdout, stderr, kill } = command;
    const startedAt = clock.now();
    let isLate = false;
    const expire = () => {
      isLate = true;
      kill();
    };
    // The time limit is kept here, so that the answer to a late command comes only once that has ended.
    call.pauseTimeout();
    const stopTimer = clock.after(Math.max(call.deadline - startedAt, 0), expire);
    let progress = 0;
    const reports = setInterval(() => {
      progress += PROGRESS_MS / 1000;
      call.onProgress?.({ progress, message: stdout.lastLine ?? stderr.lastLine });
    }, PROGRESS_MS);
    call.signal.addEventListener("abort", kill);
    this.#commands.add(command);
    defer(() => this.#commands.delete(command));

    const exitCode = await command.exitCode.finally(() => {
      stopTimer();
      clearInterval(reports);
    });
    if (isLate) {
      const output = maskText(stdout.text + stderr.text).slice(-LONGEST_OUTPUT_IN_A_FAULT);
      const message = `The command ran out of time, and was ended.${output && ` Its output ends with:\n${output}`}`;
      return { kind: "lost", code: "timeout", message };
    }
    if (this.#isClosed || call.signal.aborted) return CUT_OFF;
    if (!command.hasStarted) return notRun(`The sandbox did not start: ${stderr.text.trim()} ${NAMESPACES_HINT}`);
    const structuredContent = { exit_code: exitCode, stdout: stdout.text, stderr: stderr.text };
    return {
      kind: "result",
      result: { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent },
    };
  }

  #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#work.add(work);
    return work.finally(() => this.#work.delete(work));
  }

  /** What is left lying about must not cost a command its result. */
  async #tidy(step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.#surroundings.logger.warn({ cause: messageOf(error) }, "Could not tidy up after a command");
    }
  }
}

function notRun(why: string): Answer {
  return unsent(`The command was not run. ${why}`);
}

function subfolder(parent: string, name: string): string {
  mkdirSync(join(parent, name));
  return join(parent, name);
}

/** Where the sandbox's own programs may come from. `npx` puts the project on the PATH, where a command could plant one. */
function trustedProgramFolders({ cwd }: ShellServer): string[] {
  const project = resolveLinks(cwd);
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return [...new Set(folders.map((folder) => resolveLinks(folder)))].filter(
    (folder) => !isInside(folder, project) && !folder.includes("/node_modules/"),
  );
}
