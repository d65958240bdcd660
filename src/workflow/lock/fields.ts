import { isJsonObject, type Json } from "../../common/json.js";
import { formatPath } from "../findings.js";
import { canonical } from "./definitions.js";

/** A field of a definition that differs. A side that lacks it is left out. */
export interface FieldChange {
  readonly path: string;
  readonly locked?: Json;
  readonly live?: Json;
}

export function changedFields(locked: Json = {}, live: Json = {}): FieldChange[] {
  const walk = (before: Json | undefined, after: Json | undefined, at: string[]): FieldChange[] => {
    if (isJsonObject(before) && isJsonObject(after)) {
      const [earlier, later] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
      const keys = [...new Set([...earlier.keys(), ...later.keys()])].sort();
      return keys.flatMap((key) => walk(earlier.get(key), later.get(key), [...at, key]));
    }
    const isSame = before !== undefined && after !== undefined && canonical(before) === canonical(after);
    return isSame ? [] : [{ path: formatPath(at), locked: before, live: after }];
  };
  return walk(locked, live, []);
}
