import { isJsonObject, type JsonObject } from "../common/json.js";
import { propertiesOf } from "./arguments.js";
import type { UpstreamTool } from "./catalog.js";
import type { Findings } from "./findings.js";
import { suggest } from "./nearest.js";
import { ITEM, type Read } from "./reads/tracer.js";
import { partsOf } from "./schemas/references.js";

const BRANCHES = ["allOf", "anyOf", "oneOf"];

type Absent = { field: string; known: string[] };

/** Warns of each field that is read of a tool's result, and that its output schema rules out. */
export function checkResultReads(reads: readonly Read[], tool: UpstreamTool | undefined, findings: Findings): void {
  const root = tool?.outputSchema;
  if (!root) return;
  const isWrapper = propertiesOf(root).join() === "result";
  const reported = new Set<string>();
  for (const { path, at } of reads) {
    const isUnwrapped = isWrapper && path[0] !== "result";
    const absent = absentFrom([root], isUnwrapped ? ["result", ...path] : path, root);
    // Python's wrapper may hold JSON as text, of which its schema says nothing.
    const mayBeInText = isUnwrapped && !absent?.known.length && root.additionalProperties !== false && holdsText(root);
    // `"x" in list` is also traced as a read of the field x.
    const mayBeElement = reads.some((read) => read.at === at && read.use === "text" && isSibling(read.path, path));
    if (!absent || mayBeInText || mayBeElement || reported.has(`${at} ${absent.field}`)) continue;
    reported.add(`${at} ${absent.field}`);
    const nearest = absent.known.length ? `${suggest(absent.field, absent.known, "fields")} ` : "";
    findings.warning("unknown_field", at, `the output schema of ${tool.name} has no field "${absent.field}" here`, {
      hint: `${nearest}A rule on a field that never comes decides nothing.`,
      near: `.${absent.field}`,
    });
  }
}

function holdsText(wrapper: JsonObject): boolean {
  const inner = isJsonObject(wrapper.properties) ? wrapper.properties.result : undefined;
  return isJsonObject(inner) && partsOf(inner, wrapper, BRANCHES).some(({ type }) => [type].flat().includes("string"));
}

function isSibling(element: Read["path"], field: Read["path"]): boolean {
  return element.at(-1) === ITEM && element.slice(0, -1).join() === field.slice(0, -1).join();
}

/** The first field on `path` that none of the alternative schemas can have. */
function absentFrom(alternatives: readonly JsonObject[], path: Read["path"], root: JsonObject): Absent | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return undefined;
  const parts = [...new Set(alternatives)].flatMap((one) => partsOf(one, root, BRANCHES));
  const leaves = parts.filter(({ $ref, allOf, anyOf, oneOf }) => !($ref || allOf || anyOf || oneOf));
  const inner = parts
    .map(({ items, properties }) => (step === ITEM ? items : isJsonObject(properties) ? properties[step] : undefined))
    .filter((one) => one !== undefined);
  if (inner.length) return absentFrom(inner.filter(isJsonObject), rest, root);
  if (step === ITEM || !leaves.length || !leaves.every(isClosedToFields)) return undefined;
  return { field: step, known: parts.flatMap(propertiesOf) };
}

function isClosedToFields({ type = "object", additionalProperties, patternProperties }: JsonObject): boolean {
  return ![type].flat().includes("object") || (additionalProperties === false && !patternProperties);
}
