import type { Answer } from "../../workflow/catalog.js";
import type { ShellServer } from "../../workflow/model.js";
import { shellListing } from "../../workflow/shell.js";
import type { OutgoingCall, Source, Surroundings } from "../source.js";
import type { Shell } from "./shell.js";

/** A confined shell, made to look like a server. Nothing of it is loaded before its first command. */
export class ShellSource implements Source {
  readonly listing = shellListing();
  readonly #load: () => Promise<Shell>;
  #shell: Promise<Shell> | undefined;

  constructor(server: ShellServer, surroundings: Surroundings) {
    this.#load = async () => new (await import("./shell.js")).Shell(server, surroundings);
  }

  list(): undefined {}

  async call(call: OutgoingCall): Promise<Answer> {
    this.#shell ??= this.#load();
    return (await this.#shell).run(call);
  }

  async close(): Promise<void> {
    await (await this.#shell)?.close();
  }
}
