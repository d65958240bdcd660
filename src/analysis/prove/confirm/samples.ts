import { distinct } from "../../../common/collections.js";
import { isJsonObject, type Json, type JsonObject, valueAt } from "../../../common/json.js";
import { requiredBy } from "../../../workflow/arguments.js";
import { splitPointer } from "../../../workflow/schemas/references.js";
import type { Domain } from "../symbolic/domain.js";

/** When every story begins: a Wednesday, at noon. */
export const STORY_START = Date.UTC(2030, 0, 2, 12);
export const HOUR_MS = 3_600_000;

const FORMATS = new Map<unknown, string>(
  Object.entries({
    email: "ann@example.com",
    uri: "https://example.com/",
    date: "2030-01-02",
    "date-time": new Date(STORY_START).toISOString(),
    uuid: "00000000-0000-4000-8000-000000000000",
  }),
);
const DEEPEST = 6;
const LONGEST = 100;

/** A small value that is likely to fit the schema. */
export function sampleOf(schema: Json | undefined, root: JsonObject, depth = 0): Json {
  if (!isJsonObject(schema) || depth > DEEPEST) return "x";
  const within = (part: Json | undefined) => sampleOf(part, root, depth + 1);
  const { $ref, properties, examples } = schema;
  const count = (key: string) => Math.min(Number(schema[key] ?? 0), LONGEST);
  const [written] = [schema.const, firstOf(schema.enum), firstOf(examples), schema.default].filter(
    (one) => one !== undefined,
  );
  if (written !== undefined) return written;
  if (typeof $ref === "string") return within(valueAt(root, splitPointer($ref)));
  const alternative = firstOf(schema.anyOf ?? schema.oneOf ?? schema.allOf);
  if (alternative && !properties) return within(alternative);

  switch (firstOf(schema.type) ?? schema.type ?? (properties ? "object" : "string")) {
    case "object":
      return Object.fromEntries(requiredBy(schema).map((name) => [name, within(valueAt(properties, [name]))]));
    case "array":
      return Array.from({ length: count("minItems") }, () => within(schema.items));
    case "integer":
    case "number": {
      const least = Number(schema.minimum ?? Number(schema.exclusiveMinimum ?? -Infinity) + 1);
      return Math.min(Math.max(1, least), Number(schema.maximum ?? Number(schema.exclusiveMaximum ?? Infinity) - 1));
    }
    case "boolean":
      return true;
    case "null":
      return null;
    default:
      return FORMATS.get(schema.format) ?? "x".padEnd(count("minLength"), "x");
  }
}

function firstOf(list: Json | undefined): Json | undefined {
  return Array.isArray(list) ? list[0] : undefined;
}

/** Values in a domain and at its edges, the roundest first. */
export function edgesOf({ least, most, only = [], not }: Domain): Json[] {
  const ends = [Math.ceil(least), Math.floor(most), (least + most) / 2, least, most, ...not];
  return [...only, ...ends.filter((end) => typeof end === "string" || Math.abs(end) < Number.MAX_SAFE_INTEGER)];
}

/** What an expression mentions: where to look for a value that turns it. */
export interface Hints {
  readonly values: Json[];
  readonly fields: string[];
}

const PLAIN: readonly Json[] = [true, false, 1, 0, "x", "y", "", -1, 1000, 1_000_000, 0.5, [], {}, null];
const DATES = [0, -2, 2, -48, 48, -24 * 400, 24 * 400].map((hours) =>
  new Date(STORY_START + hours * HOUR_MS).toISOString(),
);
const MOST_SEEDS = 24;

/** Values to try in place of `current`, the plainest first. Undefined leaves it out. */
export function candidatesFor(current: Json | undefined, { values, fields }: Hints): (Json | undefined)[] {
  const seeds = distinct(values.flatMap(withContents)).slice(0, MOST_SEEDS);
  const numbers = seeds.filter((seed) => typeof seed === "number");
  const texts = seeds.filter((seed) => typeof seed === "string");
  const near = numbers.flatMap((number) => [number + 1, number - 1]);
  const joined = texts.flatMap((text) => [
    `${text}/x`,
    `${text}x`,
    `x${text}`,
    ...(typeof current === "string" ? [`${current} ${text}`, `${current}${text}`] : []),
  ]);
  const simple = [...seeds, ...near, ...PLAIN, ...joined, ...DATES];

  const elements = [...seeds, ...near, 1, "x", true];
  const records = fields.length
    ? elements.map((element) => Object.fromEntries(fields.map((field) => [field, element])))
    : [];
  const list = Array.isArray(current) ? current : [];
  const lengths = numbers
    .flatMap((number) => [number, number + 1])
    .filter((length) => Number.isInteger(length) && length > 0 && length <= LONGEST);
  const lists = [
    ...[...records, ...elements].flatMap((element) => [
      [...list, element],
      list.length ? list.map(() => element) : [element, element],
    ]),
    ...fields.flatMap((field) =>
      elements.map((element) => list.map((one) => (isJsonObject(one) ? { ...one, [field]: element } : one))),
    ),
    ...lengths.map((length) => Array.from({ length }, (_, index) => list[index] ?? list[0] ?? index + 1)),
  ];
  const maps = texts.map((key) => ({ ...(isJsonObject(current) && current), [key]: true }));
  return [
    ...distinct([...simple, ...lengths.map((length) => "x".repeat(length)), ...lists, ...records, ...maps]),
    undefined,
  ];
}

function withContents(value: Json): Json[] {
  if (Array.isArray(value)) return [...value, value];
  return isJsonObject(value) ? [...Object.keys(value), ...Object.values(value), value] : [value];
}
