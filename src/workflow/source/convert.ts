import { type Alias, isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type Scalar } from "yaml";
import { isJsonObject, type Json } from "../../common/json.js";
import { formatMebibytes, LIMITS } from "../../common/limits.js";
import type { Path } from "../findings.js";

export interface Mistake {
  readonly code: string;
  readonly message: string;
  readonly hint?: string;
  readonly offset: number;
}

type Entry = Pair<ParsedNode | null, ParsedNode | null>;

/** A key as it is written, so that `1.0:` and `null:` keep their spelling. */
export function keyOf({ key }: Pair): string | undefined {
  return isScalar(key) ? key.source : undefined;
}

export function isMerge({ key }: Pair): boolean {
  return isScalar(key) && key.source === "<<" && key.type === "PLAIN";
}

/** Turns YAML's nodes into JSON in one pass, noting what JSON has no room for. Aliases share their anchor's value. */
export class Converter {
  readonly #text: string;
  readonly #isText: (path: Path) => boolean;
  readonly mistakes: Mistake[] = [];
  /** Values that are not what their author wrote, because YAML took a part of them for a tag. */
  readonly misread: Path[] = [];
  readonly targets = new Map<Alias, ParsedNode>();
  readonly #anchors = new Map<string, { node: ParsedNode; value: Json; size: number }>();
  /** About how many characters the value would take with its aliases written out. */
  #size = 0;
  #aliasedSize = 0;

  constructor(text: string, isText: (path: Path) => boolean) {
    this.#text = text;
    this.#isText = isText;
  }

  convert(node: ParsedNode | null, at: Path): Json {
    if (node === null) return null;
    if (isAlias(node)) return this.#resolve(node);
    if (node.tag) this.#refuseTag(node, at);
    const sizeBefore = this.#size++;
    let value: Json;
    if (isSeq(node)) value = node.items.map((item, index) => this.convert(item, [...at, index]));
    else value = isMap(node) ? this.#mapping(node.items, at) : this.#scalar(node, at);
    if (node.anchor) this.#anchors.set(node.anchor, { node, value, size: this.#size - sizeBefore });
    return value;
  }

  #scalar({ value, source = "" }: Scalar, at: Path): Json {
    this.#size += source.length;
    return typeof value !== "string" && value !== null && this.#isText(at) ? source : (value as Json);
  }

  #mapping(pairs: readonly Entry[], at: Path): Json {
    const entries = new Map<string, Json>();
    const written = new Set<string>();
    for (const pair of pairs) {
      const [key, offset] = [keyOf(pair), (pair.key ?? pair.value)?.range[0] ?? 0];
      if (key === undefined) {
        this.#note("invalid_key", offset, "a key must be a plain text", 'An expression is written "${{ … }}".');
      } else if (isMerge(pair)) {
        this.#merge(entries, this.convert(pair.value, at), offset);
      } else {
        if (pair.key?.tag) this.#refuseTag(pair.key, [...at, key]);
        if (written.has(key)) {
          this.#note("duplicate_key", offset, `the key "${key}" is here twice`, "Join the two, or rename one.");
        }
        this.#size += key.length;
        written.add(key);
        entries.set(key, this.convert(pair.value, [...at, key]));
      }
    }
    return Object.fromEntries(entries);
  }

  #merge(entries: Map<string, Json>, sources: Json, offset: number): void {
    for (const source of [sources].flat()) {
      if (!isJsonObject(source)) this.#note("invalid_value", offset, "<< merges only mappings", "Write <<: *name.");
      else for (const [key, value] of Object.entries(source)) if (!entries.has(key)) entries.set(key, value);
    }
  }

  #resolve(alias: Alias.Parsed): Json {
    const anchor = this.#anchors.get(alias.source);
    if (!anchor) {
      const hint = "An anchor must end before its alias. A text that starts with * needs quotes.";
      this.#note("syntax", alias.range[0], `there is no anchor &${alias.source} above this alias`, hint);
      return null;
    }
    if (this.#aliasedSize > LIMITS.workflowBytes) return null;
    this.#size += anchor.size;
    this.#aliasedSize += anchor.size;
    if (this.#aliasedSize > LIMITS.workflowBytes) {
      const message = `the aliases expand to more than ${formatMebibytes(LIMITS.workflowBytes)}`;
      this.#note("too_large", alias.range[0], message, "Use fewer aliases inside anchors.");
    }
    this.targets.set(alias, anchor.node);
    return anchor.value;
  }

  #refuseTag(node: ParsedNode, at: Path): void {
    const offset = this.#text.lastIndexOf(node.tag?.startsWith("!") ? node.tag : "!!", node.range[0]);
    const hint = 'Put the whole value in quotes: "!vars.done".';
    this.#note("yaml_tag", Math.max(offset, 0), "YAML takes an unquoted ! for a tag, and drops it", hint);
    this.misread.push(at);
  }

  #note(code: string, offset: number, message: string, hint: string): void {
    this.mistakes.push({ code, offset, message, hint });
  }
}
