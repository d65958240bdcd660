import type { Json } from "../../common/json.js";
import type { Findings, Path } from "../findings.js";

const DEEPEST = 100;
/** Generated schemas bound integers by 64 bits, and lose nothing when that is rounded. */
const BOUND = /^(exclusive)?(minimum|maximum)$/i;

/** A copy that is sure to be JSON and shares no part, whatever a program or a file's aliases made. */
export function toPlain(value: unknown, at: Path, findings: Findings): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) {
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && !BOUND.test(String(at.at(-1)))) {
      const hint = "If it is an id, put it in quotes.";
      findings.warning("rounded_number", at, "this is too large for a JSON number to hold exactly", { hint });
    }
    return value;
  }
  if (at.length > DEEPEST) throw new RangeError(`it is nested more than ${DEEPEST} deep, or holds itself`);
  if (Array.isArray(value)) return Array.from(value, (element, index) => toPlain(element, [...at, index], findings));
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    findings.error("invalid_value", at, "JSON can't hold this value", { hint: "If it is a text, put it in quotes." });
    return null;
  }
  const copy: Record<string, Json> = {};
  for (const [key, entry] of Object.entries(value as object)) {
    if (key === "__proto__") findings.error("invalid_name", [...at, key], `"${key}" can't be a key`, { onKey: true });
    else if (entry !== undefined) copy[key] = toPlain(entry, [...at, key], findings);
  }
  return copy;
}
