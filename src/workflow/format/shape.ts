import type * as z from "zod";
import { isJsonObject, type Json, jsonTypeOf, toText, valueAt } from "../../common/json.js";
import { type Finding, formatPath, type Path } from "../findings.js";
import { nearest, suggest } from "../nearest.js";

type Issue = z.core.$ZodIssue;

/** What is left of a `T` when its ill-shaped parts are cut out: any key may be missing, and a list may have holes. */
export type Pruned<T> = T extends readonly (infer Element)[]
  ? [Json] extends [Element]
    ? T
    : Pruned<Element>[]
  : T extends object
    ? string extends keyof T
      ? [Json] extends [T[keyof T]]
        ? T
        : Record<string, Pruned<T[keyof T]>>
      : { [Key in keyof T]?: Pruned<T[Key]> }
    : T;

const TYPE_WORDS: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  null: "empty",
  number: "a number",
  object: "a mapping",
  record: "a mapping",
  string: "a text",
};

/** Every way in which `data` departs from `schema`, in the words of someone who writes YAML. */
export function checkShape(schema: z.ZodType, data: Json): Finding[] {
  // A file is read once, so compiling a parser for each of its shapes would cost more than it saves.
  const issues = schema.safeParse(data, { error: word, jitless: true }).error?.issues ?? [];
  const findings = issues.flatMap((issue) => toFindings(issue, [], data));
  const meant = new Set(findings.flatMap((finding) => (finding.meant ? [formatPath(finding.meant)] : [])));
  return findings.filter(({ code, at }) => code !== "missing_key" || !meant.has(formatPath(at)));
}

function word(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    // The message is the only way to hand on the keys that would have been right.
    case "unrecognized_keys":
      return Object.keys((issue.inst as z.ZodObject).shape).join(" ");
    case "invalid_type":
      return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be ${issue.values.join(" or ")}`;
    case "too_small":
      return issue.origin === "number" ? `must be at least ${issue.minimum}` : "must not be empty";
    case "too_big":
      return `must be at most ${issue.maximum}`;
    default:
      return undefined;
  }
}

function toFindings(issue: Issue, base: Path, data: Json): Finding[] {
  const at = [...base, ...(issue.path as Path)];
  const found = valueAt(data, at);
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(" ").filter((key) => key !== "$schema");
    return issue.keys.map((key) => unknownKey(key, at, known, found));
  }
  if (found === undefined) {
    const message = `${formatPath(at.slice(0, -1)) || "the file"} needs the key "${at.at(-1)}"`;
    return [{ severity: "error", code: "missing_key", at, message, hint: `It ${issue.message}.` }];
  }
  const branch = issue.code === "invalid_union" && issue.errors.find((errors) => !errors.some(isWrongKind));
  if (branch) return branch.flatMap((inner) => toFindings(inner, at, data));
  const subject = formatPath(at.slice(typeof at.at(-1) === "number" ? -2 : -1)) || "the file";
  const actual = issue.code === "invalid_type" ? `, but it is ${TYPE_WORDS[jsonTypeOf(found)]}` : "";
  const message = `${subject} ${issue.message}${actual}`;
  return [{ severity: "error", code: "invalid_value", at, message, hint: valueHint(issue, found) }];
}

function isWrongKind(issue: Issue): boolean {
  return issue.path.length === 0 && (issue.code === "invalid_type" || issue.code === "invalid_union");
}

function unknownKey(key: string, at: Path, known: string[], owner: Json | undefined): Finding {
  const near = nearest(key, known);
  const meant = near !== undefined && valueAt(owner, [near]) === undefined ? [...at, near] : undefined;
  // In `{ else: No, sorry. }` the comma ends the value, and the rest becomes a key with none.
  const isCutText = near === undefined && valueAt(owner, [key]) === null;
  const hint = isCutText ? "Inside { }, a text with a comma needs quotes." : suggest(key, known, "keys here");
  const message = `unknown key ${JSON.stringify(key)}`;
  return { severity: "error", code: "unknown_key", at: [...at, key], onKey: true, message, hint, meant };
}

const UNQUOTE = "Write it without quotes.";

function valueHint(issue: Issue, found: Json): string | undefined {
  if (issue.code === "invalid_value") {
    const choices = issue.values.map(String);
    return choices.some((choice) => choice === found) ? UNQUOTE : suggest(toText(found), choices, "choices");
  }
  if (issue.code !== "invalid_type") return undefined;
  if (found === null) return "Check the indentation of what follows, or write {} or [] for nothing.";
  if (issue.expected === "array") return "Put it in [ ], or begin each entry with a dash.";
  if (typeof found === "number" && issue.message.includes("duration")) return `Add a unit: ${found}s.`;
  if (issue.expected === "string") return "If it is meant as a text, put it in quotes.";
  return typeof found === "string" && /number|boolean/.test(issue.expected) ? UNQUOTE : undefined;
}

/** Keys whose entries are referred to by name. A broken entry keeps its name, so that no reference to it is blamed. */
const NAMED = new Set<unknown>(["states", "regions", "servers", "models", "look_up"]);

/** Cuts out of `data` what `findings` point at, so that the rest can still be checked. */
export function prune(data: Json, findings: readonly Finding[]): void {
  for (const { at, code } of findings) {
    const [owner, key = ""] = [valueAt(data, at.slice(0, -1)), at.at(-1)];
    if (typeof owner !== "object" || owner === null) continue;
    const keepsName = code === "invalid_value" && NAMED.has(at.at(-2)) && isJsonObject(owner);
    if (keepsName && !isKeyOfFormat(at)) owner[key] = {};
    else Reflect.deleteProperty(owner, key);
  }
}

/** In `states.models.kind`, `models` is only what a state is called. */
function isKeyOfFormat(at: Path): boolean {
  const owner = at.slice(0, -1);
  return owner.length > 1 && (NAMED.has(owner.at(-2)) || owner.at(-2) === "tools") && !isKeyOfFormat(owner);
}
