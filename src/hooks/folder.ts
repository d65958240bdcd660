import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { makeSharedTemporaryFolder, resolveLinks, sharedTemporaryFolder } from "../common/paths.js";
import { isRunning } from "../common/processes.js";
import { resolveLocation } from "../ledger/location.js";
import { clientProcess } from "./client-process.js";

const LATEST = "latest";

/**
 * The private folder where one client's hooks meet the servers that it started for the same workflow and ledger. The
 * servers keep their sockets there. The hooks note their chats, which is how a server learns whose calls it gets.
 */
export class HookFolder {
  readonly #folder: string;

  constructor(workflowPath: string, ledger: string | undefined) {
    const subject = shortHash(`${resolveLinks(resolve(workflowPath))}\0${resolveLocation(ledger)}`);
    this.#folder = join(sharedTemporaryFolder(), "hooks", `${clientProcess()}-${subject}`);
    this.#make();
  }

  get ownSocket(): string {
    return join(this.#folder, `${process.pid}.sock`);
  }

  sockets(): string[] {
    return readdirSync(this.#folder).flatMap((name) => (name.endsWith(".sock") ? join(this.#folder, name) : []));
  }

  noteChat(chat: string): void {
    if (this.#latestChat() === chat) return;
    writeFileSync(this.#noteOf(chat), "");
    // Renamed into place, since a server may read it at any moment.
    const draft = join(this.#folder, `${process.pid}.draft`);
    writeFileSync(draft, chat);
    renameSync(draft, join(this.#folder, LATEST));
  }

  /** The chat that a request belongs to: the one that it names, or else the latest. Undefined if no hook has noted it. */
  chatOf(named?: string): string | undefined {
    if (named === undefined) return this.#latestChat();
    return existsSync(this.#noteOf(named)) ? named : undefined;
  }

  /** Removes the folders of clients that have ended. */
  sweep(): void {
    const all = dirname(this.#folder);
    for (const name of readdirSync(all)) {
      if (!isRunning(Number.parseInt(name, 10))) rmSync(join(all, name), { recursive: true, force: true });
    }
  }

  #make(): void {
    makeSharedTemporaryFolder();
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  #latestChat(): string | undefined {
    const path = join(this.#folder, LATEST);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  #noteOf(chat: string): string {
    return join(this.#folder, `${shortHash(chat)}.chat`);
  }
}

function shortHash(text: string): string {
  return hash("sha256", text).slice(0, 16);
}
