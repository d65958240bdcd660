import type { Json } from "../../common/json.js";
import { printable } from "../../common/printable.js";
import { describeCut, excerptOf, type MaybeCut, type Payload } from "./excerpts.js";

const LONGEST_VALUE = 160;

export type Part = string | { readonly style: "bold" | "dim" | "verdict"; readonly text: string };

/** What is false, empty or absent is left out of the line. */
export type Parts = (Part | false | undefined)[];

export function ending(
  event: MaybeCut & {
    outcome: string;
    code?: string;
    message?: string;
    cause?: string;
  },
): Parts {
  const { outcome, code, message, cause, result } = event;
  const said = message ? text(message) : result !== undefined && payload(event, "result");
  return ["→", verdict(outcome), note(code), said, note(cause)];
}

export function tool({ tool: name, item }: { tool: string; item?: number }): Part {
  return strong(item === undefined ? name : `${name}[${item}]`);
}

export function minion({ minion: id, state, index }: { minion: string; state: string; index?: number }): Parts {
  return [tool({ tool: state, item: index }), note(id)];
}

export function states(names: readonly string[]): string {
  return names.length ? `in ${text(names.join(", "))}` : "";
}

export function assignment([name, assigned]: [string, Json]): string {
  return `${text(name)} = ${value(assigned)}`;
}

export function strong(foreign: string): Part {
  return { style: "bold", text: text(foreign) };
}

export function note(foreign: string | undefined): Part {
  return foreign ? dim(`(${text(foreign)})`) : "";
}

export function dim(own: string): Part {
  return { style: "dim", text: own };
}

/** A run's status or a call's outcome. */
export function verdict(word: string): Part {
  return { style: "verdict", text: text(word) };
}

/** One that the ledger cut begins with a bracket and words, as no JSON does, so a tool can't imitate it. */
export function payload(event: MaybeCut, field: Payload): string {
  const excerpt = excerptOf(event, field);
  if (!excerpt) return value(event[field]);
  return `[${describeCut(excerpt.bytes)}] ${printable(excerpt.start.slice(0, LONGEST_VALUE))}…`;
}

export function value(json: unknown): string {
  return text(JSON.stringify(json));
}

export function text(foreign: string): string {
  const more = foreign.length - LONGEST_VALUE;
  return printable(more > 0 ? `${foreign.slice(0, LONGEST_VALUE)}… [${more} more; see --json]` : foreign);
}
