import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { formatPath, type Path } from "../findings.js";
import { ITEM, type Read, within } from "../reads/tracer.js";
import { partsOf } from "./references.js";

const SAME_VALUE = ["allOf", "anyOf", "oneOf", "if", "then", "else", "not"];

/** Equal for two names that Go's decoder takes for one. It folds case by Unicode's rules, so `ſ` is an `s`. */
export function foldCase(name: string): string {
  return name.toLowerCase().toUpperCase();
}

/** The schemas that describe a place in the arguments, each with the root that its references point into. */
type Described = ReadonlyMap<JsonObject, JsonObject>;

/** What is known of one place in the arguments. */
interface Place {
  readonly schemas: Described;
  readonly reads: readonly Read[];
  readonly names: ReadonlySet<string>;
  readonly byFoldedName: ReadonlyMap<string, string>;
  /** By the name of a field. `ITEM` stands for elements, and for fields whose name is not known. */
  readonly inner: Map<string | typeof ITEM, Place>;
}

/**
 * Finds a name that differs only in case from one that a schema declares or a rule reads. The gate would pass over it,
 * and an upstream that ignores case would take it for the other.
 */
export class CaseVariantFinder {
  /** Equal places are shared, so that a recursive schema has a bounded number of them. */
  readonly #places = new Map<string, Place>();
  readonly #ids = new Map<JsonObject, number>();
  readonly #top: Place;

  constructor(schemas: readonly JsonObject[], reads: readonly Read[]) {
    this.#top = this.#place(new Map(schemas.map((schema) => [schema, schema])), reads);
  }

  /** The first variant, in words that the caller can act on. */
  find(args: JsonObject): string | undefined {
    const variant = this.#findIn(args, this.#top);
    return variant && `${formatPath(variant.path)} must be spelt ${JSON.stringify(variant.name)}, and given only once`;
  }

  #findIn(value: Json[] | JsonObject, place: Place): { path: Path; name: string } | undefined {
    if (!place.schemas.size && !place.reads.length) return undefined;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const isKnown = typeof key === "string" && place.names.has(key);
      const name = typeof key === "string" && !isKnown ? place.byFoldedName.get(foldCase(key)) : undefined;
      if (name !== undefined) return { path: [key], name };
      const part = (value as JsonObject)[key];
      const variant = typeof part === "object" && part && this.#findIn(part, this.#inner(place, isKnown ? key : ITEM));
      if (variant) return { ...variant, path: [key, ...variant.path] };
    }
    return undefined;
  }

  #inner(outer: Place, key: string | typeof ITEM): Place {
    const known = outer.inner.get(key);
    if (known) return known;
    const schemas = [...outer.schemas].flatMap(([schema, root]) =>
      schemasOfPart(schema, key).map((inner) => [inner, root] as const),
    );
    const reads = outer.reads.flatMap((read) => within(key, read) ?? []);
    const place = this.#place(new Map(schemas), reads);
    outer.inner.set(key, place);
    return place;
  }

  #place(described: Described, reads: readonly Read[]): Place {
    const schemas = new Map(
      [...described].flatMap(([schema, root]) => partsOf(schema, root, SAME_VALUE).map((part) => [part, root])),
    );
    for (const schema of schemas.keys()) if (!this.#ids.has(schema)) this.#ids.set(schema, this.#ids.size);
    const id = JSON.stringify([[...schemas.keys()].map((one) => this.#ids.get(one)), reads.map(({ path }) => path)]);
    const names = new Set([...[...schemas.keys()].flatMap(namesIn), ...reads.flatMap(({ path }) => path[0] ?? [])]);
    const byFoldedName = new Map([...names].map((name) => [foldCase(name), name]));
    const place = this.#places.get(id) ?? { schemas, reads, names, byFoldedName, inner: new Map() };
    this.#places.set(id, place);
    return place;
  }
}

function namesIn({ properties, required }: JsonObject): string[] {
  const names = Array.isArray(required) ? required.filter((name) => typeof name === "string") : [];
  return isJsonObject(properties) ? [...Object.keys(properties), ...names] : names;
}

function schemasOfPart(schema: JsonObject, key: string | typeof ITEM): JsonObject[] {
  const { properties, patternProperties, additionalProperties, items, prefixItems, contains } = schema;
  if (key !== ITEM && isJsonObject(properties) && Object.hasOwn(properties, key))
    return [properties[key]].filter(isJsonObject);
  const patterned = isJsonObject(patternProperties) ? Object.values(patternProperties) : [];
  return [patterned, additionalProperties, items, prefixItems, contains].flat().filter(isJsonObject);
}
