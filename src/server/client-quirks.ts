import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type Json, type JsonObject, objectOf } from "../common/json.js";
import type { OfferedTool } from "../states/index.js";
import { forClients } from "../workflow/index.js";

interface Habits {
  /** The time that it takes to put a new list to use. */
  readonly adoptsInMs: number;
  /** Whether it discards a list in which no name has changed, and asks once more. */
  readonly doubtsSameNames?: boolean;
}

/** These clients list their tools again when told to, but send the model's next request without waiting for that. */
const LATE_LISTERS = new Map<string, Habits>([
  ["claude-code", { adoptsInMs: 50 }],
  ["gemini-cli-mcp-client", { adoptsInMs: 150, doubtsSameNames: true }],
]);
const LONGEST_WAIT_MS = 1200;

/** Lets an answer wait until the client has the tools that the model's next request must show. */
export class Relisting {
  readonly #habits: Habits;
  #tools: JsonObject[] = [];
  /** Stands from a change of the list until the client has listed again. */
  #stale: (() => void) | undefined;
  #adopted: Promise<unknown> | undefined;
  #changes = 0;

  /** Undefined for a client that needs no such wait. */
  static for(clientName: string | undefined): Relisting | undefined {
    const habits = LATE_LISTERS.get(clientName ?? "");
    return habits && new Relisting(habits);
  }

  private constructor(habits: Habits) {
    this.#habits = habits;
  }

  /** Resolves once the client is up to date, or has had its time. */
  get settled(): Promise<unknown> | undefined {
    return this.#adopted;
  }

  listChanged(): void {
    this.#changes++;
    if (this.#stale) return;
    this.#adopted = new Promise((resolve) => {
      const end = (afterMs: number) => {
        clearTimeout(timer);
        this.#stale = undefined;
        resolve(sleep(afterMs));
      };
      const timer = setTimeout(end, LONGEST_WAIT_MS, 0).unref();
      this.#stale = () => end(this.#habits.adoptsInMs);
    });
  }

  /** Follows a `tools/list`. One that a change overtakes does not count, nor one that the client will discard. */
  async listing(list: Promise<object>): Promise<object> {
    const changes = this.#changes;
    const listed = await list;
    const [before, after] = [this.#tools, (listed as { tools: JsonObject[] }).tools];
    this.#tools = after;
    const namesOf = (tools: JsonObject[]) => tools.map(({ name }) => name).toSorted();
    const hasSameNames = isDeepStrictEqual(namesOf(before), namesOf(after));
    const isDiscarded = this.#habits.doubtsSameNames && hasSameNames && !isDeepStrictEqual(before, after);
    if (changes === this.#changes && !isDiscarded) this.#stale?.();
    return listed;
  }
}

/** Gemini CLI adds this argument to every tool's schema for its own use, and then passes it on. */
const SCHEDULING_HINT = "wait_for_previous";

export function hasSchedulingHint(args: Json | undefined): args is JsonObject {
  return isJsonObject(args) && SCHEDULING_HINT in args;
}

/** The arguments without that hint, unless the tool has an argument of its name. */
export function withoutSchedulingHint(args: JsonObject, tool?: OfferedTool): JsonObject {
  const { [SCHEDULING_HINT]: _, ...rest } = args;
  return tool && SCHEDULING_HINT in objectOf(forClients(tool).inputSchema.properties) ? args : rest;
}
