import { createHash } from "node:crypto";
import stringify from "safe-stable-stringify";
import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import type { Difference, Listing } from "../catalog.js";
import type { Lock, Workflow } from "../model.js";
import { KINDS, type Kind } from "./kinds.js";

const MASK_OPENING = "[redacted:";
/** The same for every credential, so that a lock holds on a machine that has other ones. */
const CREDENTIAL_MASK = `${MASK_OPENING}credential:-]`;

export type Definitions = Map<string, JsonObject>;

export function lockedDefinitions(lock: Lock, server: string, kind: Kind): Definitions {
  const entries = Object.entries(lock[server]?.[kind] ?? {});
  return new Map(entries.map(([name, { needs_elicitation, ...definition }]) => [name, definition]));
}

/** Whether the server, when it was locked, kept this from a client that can answer no questions. */
export function needsElicitation(lock: Lock, { server, kind, name }: Difference): boolean {
  return lock[server]?.[kind]?.[name]?.needs_elicitation === true;
}

/** The server's definitions that the workflow uses, as plain JSON without their names. */
export function usedDefinitions(workflow: Workflow, server: string, listing: Listing, kind: Kind): Definitions {
  const selections = KINDS[kind].inUse(workflow).filter((selection) => selection.server === server);
  const used = [...(listing[kind] ?? [])].filter(([name]) => selections.some(({ matches }) => matches(name)));
  return new Map(used.map(([name, live]) => [name, JSON.parse(JSON.stringify({ ...live, name: undefined }))]));
}

/**
 * A definition as a lock holds it. The server chooses what `maskText` takes for a secret, and could hide a change in
 * that, so such an entry has the hash of the whole.
 */
export function toEntry(workflow: Workflow, live: JsonObject, maskText: (text: string) => string): JsonObject {
  const portable = withoutCredentials(workflow, live);
  const masked = mapTexts(portable, maskText);
  return canonical(masked) === canonical(portable) ? portable : { ...masked, sha256: hashOf(portable) };
}

export function isAsLocked(workflow: Workflow, entry: JsonObject, live: JsonObject): boolean {
  const expected = entry.sha256 ?? hashOf(entry);
  return hashOf(live) === expected || hashOf(withoutCredentials(workflow, live)) === expected;
}

export function holdsMask(json: Json | undefined): boolean {
  return JSON.stringify(json ?? null).includes(MASK_OPENING);
}

/** Some servers keep `required` in a set, and list it in another order at each start. */
export function canonical(json: Json): string {
  const sortRequired = (key: string, value: unknown) =>
    key === "required" && Array.isArray(value) ? value.toSorted() : value;
  return stringify(json, sortRequired) ?? "";
}

function hashOf(definition: JsonObject): string {
  return createHash("sha256").update(canonical(definition)).digest("hex");
}

function withoutCredentials({ credentials }: Workflow, definition: JsonObject): JsonObject {
  const longestFirst = credentials.toSorted((a, b) => b.length - a.length);
  const mask = (text: string, credential: string) => text.replaceAll(credential, CREDENTIAL_MASK);
  return mapTexts(definition, (text) => longestFirst.reduce(mask, text));
}

/** Changes every text and key, but for the definition's own keys. */
function mapTexts(definition: JsonObject, change: (text: string) => string): JsonObject {
  const map = (json: Json): Json => {
    if (typeof json === "string") return change(json);
    if (Array.isArray(json)) return json.map(map);
    if (!isJsonObject(json)) return json;
    return Object.fromEntries(Object.entries(json).map(([key, value]) => [change(key), map(value)]));
  };
  return Object.fromEntries(Object.entries(definition).map(([key, value]) => [key, map(value)]));
}
