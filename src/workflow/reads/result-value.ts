import { isJsonObject, type Json, nestsDeeperThan, parseJson } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import type { ToolResult, UpstreamTool } from "../catalog.js";
import { ITEM, type Read } from "./tracer.js";

/** Most prose fails this at its first letter, which saves a thrown error on every plain read. */
const COULD_BE_JSON = /^\s*(?:[[{"\-\d]|true|false|null)/;

/** More than one line, or the end of a sentence or a heading. */
const PROSE = /\n|[.:!?]$/;

/** A result as a value: its structured content, else its text parsed as JSON, else its text. */
export function resultValue(result: ToolResult): Json {
  return result.structuredContent ?? parseText(textsOf(result).join("\n"));
}

/**
 * The value that a tool meant, where `resultValue` gives only its packaging. Python's SDK wraps whatever is not an
 * object as `{result: …}`, and sends an untyped list as one text block for each element. Both can also be meant as they
 * are, so the workflow's `reads` of the value decide.
 */
export function meantValue(value: Json, result: ToolResult, reads: readonly Read[], tool?: UpstreamTool): Json {
  const declared = tool?.outputSchema?.properties;
  const mayBeWrapped = !isJsonObject(declared) || isWrapper(declared);
  const isWrapped = mayBeWrapped && isWrapper(value);
  if (!isWrapped && result.structuredContent) return value;
  const meant = isWrapped ? unwrapped(value, result, reads) : (elementsOf(value, textsOf(result), reads) ?? value);
  // A list is being taken for one of its records, and `"blocked" in list` would be false. On a text, it is an error.
  return meant !== value && Array.isArray(meant) && holdsAnyField(meant, fieldsIn(reads, 0))
    ? JSON.stringify(meant)
    : meant;
}

/** Whether the value has one of the fields, or is a list with such an element. */
function holdsAnyField(value: Json, fields: readonly string[]): boolean {
  return [value].flat().some((one) => isJsonObject(one) && fields.some((name) => Object.hasOwn(one, name)));
}

/** What a wrapper holds. A server that passes on another's result wraps it once more. */
function contentOf({ result }: { result: Json }, depth = 0): Json {
  const inner = typeof result === "string" ? parseText(result) : result;
  return isWrapper(inner) && depth < LIMITS.resultDepth ? contentOf(inner, depth + 1) : inner;
}

function isWrapper(value: Json): value is { result: Json } {
  return isJsonObject(value) && Object.hasOwn(value, "result") && Object.keys(value).length === 1;
}

function unwrapped(wrapper: { result: Json }, result: ToolResult, reads: readonly Read[]): Json {
  const inner = contentOf(wrapper);
  const fields = fieldsIn(reads, 0);
  const readsInnerField = holdsAnyField(
    inner,
    fields.filter((name) => name !== "result"),
  );
  if (fields.includes("result")) return readsInnerField && isJsonObject(inner) ? { ...inner, ...wrapper } : wrapper;
  if (readsInnerField) return inner;

  const uses = usesOfWhole(reads);
  const isReadAsList = reads.some(({ path }) => path[0] === ITEM);
  if (Array.isArray(inner) && (isReadAsList || uses.has("size"))) return inner;
  if (isJsonObject(inner) && isReadAsList) return inner;
  if (!fields.length && !isReadAsList && uses.has("text")) return wrapper.result;
  if (fields.length || isReadAsList || uses.has("size")) return hasBareText(wrapper, result) ? inner : wrapper;
  return uses.has("test") ? inner : wrapper;
}

/** Python's SDK gives the bare value as the text. A tool that answers either `{result}` or `{error}` does not. */
function hasBareText({ result: inner }: { result: Json }, result: ToolResult): boolean {
  const text = textsOf(result).join("\n");
  const parsed = parseText(text);
  return typeof inner === "object" ? !isWrapper(parsed) : inner === text || inner === parsed;
}

/** The list that was sent as these blocks, if the workflow reads a list and the blocks can be one. */
function elementsOf(joined: Json, texts: readonly string[], reads: readonly Read[]): Json[] | undefined {
  const uses = usesOfWhole(reads);
  const itemReads = reads.filter(({ path }) => path[0] === ITEM);
  if (!uses.has("size") && !reads.some(({ path }) => path.length)) return undefined;
  if (texts.length === 1) {
    // One object is a list of one only if it has a field that is read of the elements, as an error object would not.
    const isElement = isJsonObject(joined) && fieldsIn(itemReads, 1).some((name) => Object.hasOwn(joined, name));
    return isElement && !fieldsIn(reads, 0).length ? [joined] : undefined;
  }
  // Blocks that are JSON only when joined are one value, cut in pieces.
  if (uses.has("text") || typeof joined !== "string") return undefined;
  const elements = texts.map(parseText);
  if (!itemReads.length)
    return elements.some((one) => typeof one === "string" && PROSE.test(one)) ? undefined : elements;
  if (elements.every(isJsonObject)) return elements;
  // The block `5` may be a number or a text. Left as one text, it fails every rule that goes over it.
  const isText = usesOfWhole(itemReads, 1).has("text") || elements.every((element, index) => element === texts[index]);
  return isText && !elements.some((element) => typeof element === "object" && element) ? [...texts] : undefined;
}

function fieldsIn(reads: readonly Read[], depth: number): string[] {
  return reads.flatMap(({ path }) => path[depth] ?? []);
}

function usesOfWhole(reads: readonly Read[], depth = 0): Set<Read["use"]> {
  return new Set(reads.filter(({ path }) => path.length === depth).map(({ use }) => use));
}

/** The text blocks, or when there are none, the texts of the embedded resources. */
function textsOf({ content }: ToolResult): string[] {
  const textsIn = (blocks: readonly (Json | undefined)[]) =>
    blocks.map((block) => isJsonObject(block) && block.text).filter((text) => typeof text === "string");
  const texts = textsIn(content);
  return texts.length ? texts : textsIn(content.map((block) => block?.resource));
}

function parseText(text: string): Json {
  const parsed = COULD_BE_JSON.test(text) ? parseJson(text) : undefined;
  return parsed === undefined || nestsDeeperThan(parsed, LIMITS.resultDepth) ? text : parsed;
}
