import { PawlError } from "../../common/errors.js";
import { isJsonObject, type Json, type JsonObject, objectOf } from "../../common/json.js";

// A call is found by its terms: the words of its text, and a label for each value that a filter can ask for.

export interface CallFilter {
  /** Each of its words must be within some word of the call, in any case. */
  readonly text?: string;
  /** The offered name, or `server.tool`. */
  readonly tool?: string;
  /** A rule that refused the call, or that would have but is only observed. */
  readonly rule?: string;
  /** An id or a name. */
  readonly caller?: string;
  readonly outcome?: string;
  readonly workflow?: string;
}

const FILTERS = ["tool", "rule", "caller", "outcome", "workflow"] as const;
const SEARCHED_FIELDS = ["tool", "use", "arguments", "result", "code", "message", "cause", "rule"];
/** No word holds a character that a database can't store, or that the index uses as a separator. */
const WORD = /[^\s\p{Cc}\p{Surrogate}]+/gu;

/** `data` is the masked data of a `call` event, with its caller and workflow. A term may come more than once. */
export function termsOf(data: JsonObject): string[] {
  const terms = wordsIn(textsIn(SEARCHED_FIELDS.map((field) => data[field] ?? null)).join(" "));
  const caller = objectOf(data.caller);
  const observed = Array.isArray(data.observed) ? data.observed.filter(isJsonObject) : [];
  const values = {
    tool: [data.tool, data.use],
    rule: [data.rule, ...observed.map(({ rule }) => rule)],
    caller: [caller.id, caller.name],
    outcome: [data.outcome],
    workflow: [data.workflow],
  };
  for (const filter of FILTERS) {
    for (const value of values[filter]) if (typeof value === "string") terms.push(labelOf(filter, value));
  }
  for (const refusal of refusalsOf(data, values.rule))
    terms.push(`${refusalPrefix(data.workflow)}${JSON.stringify(refusal)}`);
  return terms;
}

/** The rule is null for a refusal of ledger format 1, which named none. */
export type Refusal = readonly [rule: string | null, kind: "refused" | "observed"];

/** A rule that refused the call does not also count as observed, so its two counts add up to what a search finds. */
function refusalsOf({ rule, outcome }: JsonObject, rules: readonly (Json | undefined)[]): Refusal[] {
  const named = rules.filter((name) => typeof name === "string");
  const refusals = named.map((name): Refusal => [name, name === rule ? "refused" : "observed"]);
  return outcome === "refused" && rule === undefined ? [...refusals, [null, "refused"]] : refusals;
}

/** How the terms of a workflow's refusals begin. The rest of each is a `Refusal`, as JSON. */
export function refusalPrefix(workflow: Json | undefined): string {
  return labelOf("refusal", String(workflow));
}

/** The terms that a call must match, all of them. */
export function termsWanted(filter: CallFilter): string[] {
  const words = wordsIn(filter.text ?? "");
  if (filter.text !== undefined && words.length === 0) {
    throw new PawlError("invalid_input", "The text to search for is blank.", { hint: "Give a word, or no text." });
  }
  const labels = FILTERS.flatMap((name) => (filter[name] === undefined ? [] : [labelOf(name, filter[name])]));
  return [...new Set([...labels, ...words])];
}

/** A word matches any part of it, and a label only itself or the empty text. */
export function matches(term: string, wanted: string): boolean {
  return term.includes(wanted) && (!isLabel(term) || term === wanted || wanted === "");
}

function labelOf(filter: string, value: string): string {
  return `\t${filter}${JSON.stringify(value.normalize())}`;
}

function isLabel(term: string): boolean {
  return term.startsWith("\t");
}

/** A sigma has two lower cases, and which one it takes depends on where the word was cut. */
function wordsIn(text: string): string[] {
  return text.toLowerCase().normalize().replaceAll("ς", "σ").match(WORD) ?? [];
}

/** The keys and values, without JSON's quotes and escapes. */
function textsIn(value: Json, texts: string[] = []): string[] {
  if (Array.isArray(value)) for (const item of value) textsIn(item, texts);
  else if (isJsonObject(value)) {
    for (const key in value) {
      texts.push(key);
      textsIn(value[key] ?? null, texts);
    }
  } else if (value !== null) texts.push(String(value));
  return texts;
}
