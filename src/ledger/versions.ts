import { fitsIn, isJsonObject, type Json, type JsonObject, objectOf, parseJson, setEntry } from "../common/json.js";
import { sha256 } from "./chain.js";
import type { Key } from "./key.js";
import type { Copies } from "./masking.js";
import { type EventRow, placeOf, type StoredText } from "./rows.js";
import { insert, placeholders, query, queryOne, type Work } from "./store.js";
import { applyStored, isSealed, storePatch } from "./stored-patches.js";

// An event holds the whole value of each variable that it sets, so the history of a growing list would grow with the
// square of its length. A large value is therefore stored apart, as a version, and the event's row holds
// `[data with null in the value's place, { name: [series, number] }]`.
//
// Version 0 of a series is whole, and each later one is a patch on the version whose number has its last non-zero
// hexadecimal digit one lower: 0x235 on 0x234, and 0x240 on 0x230. So among thousands of versions each change is stored
// about three times, and any one is read from a few dozen rows, by any process and with nothing cached.

const LARGEST_INLINE_BYTES = 512;
const RADIX = 16;

type Version = [series: number, number: number];
type Variable = { readonly runId: string; readonly name: string };

/** The names of the variables that an event's row leaves to versions. */
export function largeVariablesOf({ masked, verbatim }: Copies): string[] {
  const [shown, real] = [varsOf(masked), varsOf(verbatim)];
  const isLarge = (vars: JsonObject, name: string) => !fitsIn(LARGEST_INLINE_BYTES, vars[name] ?? null);
  return Object.keys(shown).filter(
    (name) => Object.hasOwn(real, name) && (isLarge(shown, name) || (real !== shown && isLarge(real, name))),
  );
}

/** Stores a version of each named variable, and resolves to the rest of the event. The run's head must be locked. */
export function* storeVersions(
  key: Key,
  { runId, step }: { runId: string; step: number },
  data: Copies,
  names: readonly string[],
): Work<StoredText> {
  const versions: Record<string, Version> = {};
  const used: string[] = [];
  for (const name of names) {
    const masked = { value: varsOf(data.masked)[name] ?? null };
    const verbatim = data.verbatim === data.masked ? masked : { value: varsOf(data.verbatim)[name] ?? null };
    const { version, patches } = yield* storeVersion(key, { runId, name }, { masked, verbatim });
    setEntry(versions, name, version);
    used.push(...patches);
  }
  const blanks = Object.fromEntries(names.map((name) => [name, null]));
  const rowText = (whole: JsonObject) =>
    JSON.stringify([{ ...whole, vars: { ...varsOf(whole), ...blanks } }, versions]);
  const sealed = data.verbatim === data.masked ? null : key.seal(rowText(data.verbatim), sealPlace(runId, step, used));
  return { text: rowText(data.masked), sealed };
}

export function hasVersions({ data }: EventRow): boolean {
  return data.startsWith("[");
}

/** The data of an event that `hasVersions`: verbatim with a key, and else masked. Undefined when it was damaged. */
export function* readVersioned(row: EventRow, key?: Key): Work<JsonObject | undefined> {
  const { run_id: runId, step, sealed } = row;
  const parts = parseJson(row.data);
  const [masked, versions] = Array.isArray(parts) ? parts : [];
  if (!isJsonObject(masked) || !isJsonObject(versions)) return undefined;
  const values: JsonObject = {};
  const used: string[] = [];
  for (const [name, version] of Object.entries(versions)) {
    const patches = isVersion(version) ? yield* readPatches({ runId, name }, version) : undefined;
    const built = patches && build({ runId, name }, patches, sealed ? key : undefined);
    if (!built) return undefined;
    setEntry(values, name, built.value ?? null);
    used.push(...patches);
  }
  const opened = key && sealed ? parseJson(key.unseal(sealed, sealPlace(runId, step, used)) ?? "") : parts;
  const [data] = Array.isArray(opened) ? opened : [];
  return isJsonObject(data) ? { ...data, vars: { ...varsOf(data), ...values } } : undefined;
}

function* storeVersion(key: Key, variable: Variable, value: Copies): Work<{ version: Version; patches: string[] }> {
  const { runId, name } = variable;
  const place = placeOf.version(runId, name);
  const last = yield* queryOne<{ series: number; number: number }>(
    "SELECT series, number FROM versions WHERE run_id = ? AND name = ? ORDER BY series DESC, number DESC LIMIT 1",
    ...[runId, name],
  );
  const earlier = last && (yield* readPatches(variable, [last.series, baseOf(last.number + 1)]));
  const masked = earlier && build(variable, earlier);
  const verbatim = earlier?.some(isSealed) ? build(variable, earlier, key) : masked;
  const patch = masked && verbatim && storePatch(key, place, { masked, verbatim }, value);
  // A value that has little in common with the earlier one starts a series, and so does one after a damaged version.
  const follows = last && earlier && patch && patch.length < JSON.stringify(value).length / 4;
  const version: Version = follows ? [last.series, last.number + 1] : [(last?.series ?? 0) + 1, 0];
  const own = follows ? patch : (storePatch(key, place, { masked: {}, verbatim: {} }, value) as string);
  yield* insert("versions", { run_id: runId, name, series: version[0], number: version[1], patch: own });
  return { version, patches: follows ? [...earlier, own] : [own] };
}

/** The patches that lead from nothing to a version. Undefined when one is missing. */
function* readPatches({ runId, name }: Variable, [series, number]: Version): Work<string[] | undefined> {
  const numbers = [number];
  for (let next = number; next > 0; numbers.push(next)) next = baseOf(next);
  const rows = yield* query<{ patch: string }>(
    `SELECT patch FROM versions WHERE run_id = ? AND name = ? AND series = ?
     AND number IN (${placeholders(numbers.length)}) ORDER BY number`,
    ...[runId, name, series, ...numbers],
  );
  return rows.length === numbers.length ? rows.map(({ patch }) => patch) : undefined;
}

function build({ runId, name }: Variable, patches: readonly string[], key?: Key): JsonObject | undefined {
  const built: JsonObject = {};
  const unseal = key && ((sealed: string) => key.unseal(sealed, placeOf.version(runId, name)));
  return applyStored(built, patches, unseal) ? built : undefined;
}

function baseOf(number: number): number {
  let unit = 1;
  while (number % (unit * RADIX) === 0) unit *= RADIX;
  return number - unit;
}

/** An event's hash covers its masked values and its seal. This makes the seal cover the verbatim values' patches. */
function sealPlace(runId: string, step: number, patches: readonly string[]): string {
  return `${sha256(patches.join("\n"))} ${placeOf.event(runId, step)}`;
}

function isVersion(value: Json): value is Version {
  return Array.isArray(value) && value.length === 2 && value.every(Number.isSafeInteger);
}

function varsOf({ vars }: JsonObject): JsonObject {
  return objectOf(vars);
}
