import { groupBy } from "../../common/collections.js";
import { isJsonObject, type JsonObject } from "../../common/json.js";
import { type Request, requestKey } from "../../states/index.js";
import type { Answered, Entry, Exchange, RecordedCall } from "./episode.js";
import { asRecorded } from "./excerpts.js";
import type { Names } from "./names.js";

interface Place {
  readonly position: number;
  readonly entry: Answered;
}

/** What an episode shows of the upstreams, as the replay moves through it. */
export class Evidence {
  readonly #entries: readonly Entry[];
  readonly #names: Names;
  /** The answers since the last write, by request. */
  readonly #fresh = new Map<string, Answered>();
  /** The places of each request, last first. Built only for a workflow that has steps. */
  #places: Map<string, Place[]> | undefined;
  #position = -1;
  #nextWrite = -1;

  constructor(entries: readonly Entry[], names: Names) {
    this.#entries = entries;
    this.#names = names;
  }

  moveTo(position: number): void {
    this.#position = position;
  }

  noteWrite(): void {
    this.#fresh.clear();
  }

  note({ use, arguments: args }: Request, answered: Answered): void {
    if (answered.answer && this.#names.isAsked(use)) this.#fresh.set(keyOf(use, args), answered);
  }

  /** What a call returned says how things stood, whether or not this workflow would have let it through. */
  noteEntry(entry: Entry): void {
    if (isAnswered(entry)) for (const key of this.#keysOf(entry)) this.#fresh.set(key, entry);
  }

  /** The answer to the same request, if no write came since. */
  earlier({ use, arguments: args }: Request): Answered | undefined {
    return this.#fresh.get(keyOf(use, args));
  }

  /** The next answer to the same request, if no caller's write comes first. Each is handed out once. */
  upcoming({ use, arguments: args }: Request): Answered | undefined {
    this.#places ??= this.#index();
    const places = this.#places.get(keyOf(use, args)) ?? [];
    while ((places.at(-1)?.position ?? Infinity) <= this.#position) places.pop();
    const place = places.at(-1);
    if (!place || place.position > this.#findNextWrite()) return undefined;
    places.pop();
    return place.entry;
  }

  #findNextWrite(): number {
    this.#nextWrite = Math.max(this.#nextWrite, this.#position + 1);
    for (; this.#nextWrite < this.#entries.length; this.#nextWrite++) {
      const entry = this.#entries[this.#nextWrite];
      if (entry?.type === "call" && !entry.heldBack && !entry.relayed && !this.#names.isRead(entry.tool)) break;
    }
    return this.#nextWrite;
  }

  #index(): Map<string, Place[]> {
    const places = this.#entries.flatMap((entry, position) =>
      isAnswered(entry) ? this.#keysOf(entry).map((key) => ({ key, position, entry })) : [],
    );
    return groupBy(places.reverse(), ({ key }) => key);
  }

  #keysOf(entry: RecordedCall | Exchange): string[] {
    const { arguments: args } = entry;
    const uses = entry.type === "call" ? [...this.#names.usesOf(entry.tool)] : [entry.use];
    return isJsonObject(args) ? uses.map((use) => keyOf(use, args)) : [];
  }
}

function isAnswered(entry: Entry): entry is RecordedCall | Exchange {
  return (entry.type === "call" || entry.type === "exchange") && entry.answer !== undefined;
}

function keyOf(use: string, args: JsonObject): string {
  return requestKey(use, asRecorded(args));
}
