import type { OfferedTool } from "../../states/index.js";
import { isSameTool } from "../tool-list.js";
import { CALL, STATUS, type View } from "../views.js";
import { definitionOf, summaryOf } from "./tool-text.js";

/** What is no longer than this costs less to say again than a model's search for it would. */
export const LONGEST_REMINDER = 600;

export const NO_TOOLS = "No tools are on offer.";
const ON_REQUEST = `${STATUS} names every tool, and with "tool": NAME gives that tool's arguments.`;

/** What one chat has been told of the tools on offer, so that no result describes a tool to it twice. */
export class Chat {
  /** The instructions that it was last given. */
  instructions = "";
  readonly #how: string;
  readonly #described = new Map<string, OfferedTool>();
  /** The offer, as the chat last heard it in full. */
  #names: readonly string[] | undefined;

  constructor(view: View) {
    this.#how = view === "fixed" ? `call them through ${CALL}` : `use ${CALL} for any that your list lacks`;
  }

  /** The chat has these definitions from elsewhere. */
  learn(tools: readonly OfferedTool[]): void {
    for (const tool of tools) this.#described.set(tool.name, tool);
  }

  /** Its client has listed the tools, which gave it the whole offer. */
  learnList(tools: readonly OfferedTool[]): void {
    this.learn(tools);
    this.#names ??= tools.map(({ name }) => name);
  }

  /**
   * Tells the offer as fully as `room` characters allow: the definitions that are new to the chat, else a line for each
   * new tool, else names, else a count.
   */
  tell(tools: readonly OfferedTool[], room: number, { withSummaries = true } = {}): string {
    if (!tools.length) {
      this.#names = [];
      return NO_TOOLS;
    }
    const known = new Set(this.#names);
    const undescribed = tools.filter((tool) => !isSameTool(tool, this.#described.get(tool.name)));
    const unnamed = withSummaries ? tools.filter(({ name }) => !known.has(name)) : [];
    const defined = this.#within(room, tools, undescribed, definitionOf);
    if (defined) this.learn(undescribed);
    const text = defined ?? this.#within(room, tools, unnamed, summaryOf) ?? this.#within(room, tools, [], summaryOf);
    if (text) this.#names = tools.map(({ name }) => name);
    return text ?? `${tools.length} tools are on offer. ${ON_REQUEST}`;
  }

  /** The offer, with an entry for each of `shown` and the others by name. Undefined when that is too long. */
  #within(
    room: number,
    tools: readonly OfferedTool[],
    shown: readonly OfferedTool[],
    entryOf: (tool: OfferedTool) => string,
  ): string | undefined {
    let entries = "";
    for (const tool of shown) {
      entries += `\n${entryOf(tool)}`;
      if (entries.length > room) return undefined;
    }
    const isShown = new Set(shown);
    const others = tools.filter((tool) => !isShown.has(tool));
    const named = others.length ? `${entries ? "\nAlso: " : " "}${this.#name(others, tools)}` : "";
    const isWhole = !others.length && entryOf === definitionOf;
    const text = `Tools on offer (${this.#how}):${entries}${named}${isWhole ? "" : `\n${ON_REQUEST}`}`;
    return text.length <= room ? text : undefined;
  }

  /** A long list of names is given as a change to the last one, where that is shorter. */
  #name(tools: readonly OfferedTool[], offer: readonly OfferedTool[]): string {
    const names = tools.map(({ name }) => name);
    const list = names.join(", ");
    if (!this.#names || list.length <= LONGEST_REMINDER) return list;
    const [before, now] = [new Set(this.#names), new Set(offer.map(({ name }) => name))];
    const gone = this.#names.filter((name) => !now.has(name)).join(", ");
    const added = names.filter((name) => !before.has(name)).join(", ");
    const change = `the same as before${gone && `, without ${gone}`}${added && `, and also ${added}`}.`;
    return change.length < list.length ? change : list;
  }
}
