import type { Json, JsonObject } from "../common/json.js";
import { labelOf } from "./labels.js";
import type { Finder } from "./literals.js";
import { BLANK, blankMasks, cover, isMask, type Secret, type Span } from "./masks.js";
import { isPlainWords, isSecretNumber, isSecretValue, type NameJudge, type Sensitivity } from "./names.js";
import { secretStartIn } from "./options.js";
import { type Leaf, mapJson, type Visitor } from "./walk.js";

export interface Rules {
  readonly judge: NameJudge;
  readonly finders: readonly Finder[];
  readonly maskOf: (secret: Secret) => string;
  /** The secrets that a text gives away by itself, and not as an echo. */
  readonly secretsIn: (text: string) => readonly Secret[];
  /** Short texts that are neither a secret nor a sensitive name by these rules. The same few come with every call. */
  readonly plainTexts: Set<string>;
  /** For rules that serve one commit, whose run and events hold many of the same texts. */
  readonly covered?: Map<string, Covered>;
  /** For rules that serve one commit, in which a variable stands in both the run and an event. */
  readonly lists?: Map<Json[], { readonly value: Json; readonly found: readonly Secret[] }>;
}

interface Covered {
  readonly text: string;
  readonly found: readonly Secret[];
}

/** What the names above a value say of it. */
interface Place {
  readonly sensitivity: Sensitivity;
  /** Whether the sensitive name is that of an object further out. */
  readonly inherited: boolean;
  /** Where the secret begins in a value such as `user:password`. */
  readonly secretStart?: number;
}

const PLAIN: Place = { sensitivity: "plain", inherited: false };
/** A mask can lay bare a word boundary and so one more secret. Only contrived text needs a third pass. */
const MAX_PASSES = 6;
const MOST_PLAIN_TEXTS = 2000;
/** V8 copies a part of a string only up to this length. A longer one would keep the whole alive. */
const LONGEST_PLAIN_TEXT = 12;
const SHORTEST_SHARED_LIST = 16;
const SMALLEST_TELLING_NUMBER = 1000;

/** One pass over one value. It notes the secrets that could turn up elsewhere with nothing to give them away. */
export class Masker implements Visitor<Place> {
  readonly found: Secret[] = [];
  readonly #rules: Rules;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  mask(value: Json): Json {
    return mapJson(value, PLAIN, this);
  }

  secretsIn(text: string): readonly Secret[] {
    return this.#cover(text).found;
  }

  key(key: string): string {
    return this.#maskText(key);
  }

  enter(outer: Place, parent: JsonObject, key: string, maskedKey: string): Place {
    const label = labelOf(parent, key);
    let sensitivity = this.#rules.plainTexts.has(key) ? "plain" : this.#judge(key);
    if (sensitivity === "plain" && maskedKey !== key) sensitivity = this.#judge(maskedKey);
    if (sensitivity === "plain" && label !== undefined) sensitivity = this.#judge(label);
    if (sensitivity !== "plain" && (sensitivity === "secret" || outer.sensitivity !== "secret")) {
      return { sensitivity, inherited: false };
    }
    return outer === PLAIN ? PLAIN : { sensitivity: outer.sensitivity, inherited: true };
  }

  enterItem(outer: Place, list: Json[], index: number): Place {
    const start = typeof list[index] === "object" ? undefined : secretStartIn(list, index, this.#rules.judge);
    if (start === 0) return { sensitivity: "secret", inherited: false };
    return start === undefined || outer.sensitivity !== "plain" ? outer : { ...outer, secretStart: start };
  }

  whole(list: Json[] | JsonObject, place: Place): Json | undefined {
    const { lists } = this.#rules;
    if (!lists || place !== PLAIN || !Array.isArray(list) || list.length < SHORTEST_SHARED_LIST) return undefined;
    let masked = lists.get(list);
    if (!masked) {
      // Lists within it are walked, so that no depth of them overflows the stack.
      const masker = new Masker({ ...this.#rules, lists: undefined });
      masked = { value: masker.mask(list), found: masker.found };
      lists.set(list, masked);
    }
    for (const secret of masked.found) this.found.push(secret);
    return masked.value;
  }

  leaf(leaf: Leaf, place: Place): Leaf {
    if (typeof leaf === "number") return this.#maskNumber(leaf, place);
    if (typeof leaf !== "string") return leaf;
    if (place.secretStart) return this.#maskFrom(leaf, place.secretStart);
    if (!isSecretValue(leaf, place.sensitivity) || isMask(leaf)) return this.#maskText(leaf);
    // A part may be a secret in its own right, such as the token after "Bearer".
    for (const secret of this.#rules.secretsIn(leaf)) this.found.push(secret);
    return this.#maskWhole(leaf, !(place.inherited && isPlainWords(leaf)));
  }

  #judge(name: string): Sensitivity {
    const blanked = blankMasks(name);
    return this.#rules.judge(blanked === name ? name : blanked.replaceAll(BLANK, "x"));
  }

  #maskNumber(number: number, { sensitivity, inherited }: Place): Leaf {
    if (sensitivity === "plain" && Math.abs(number) < SMALLEST_TELLING_NUMBER) return number;
    const digits = String(number);
    if (isSecretNumber(digits, sensitivity)) return this.#maskWhole(digits, !inherited);
    const whole = this.#find(digits).find(({ start, end }) => end - start === digits.length);
    if (!whole) return number;
    if (whole.learn) this.found.push(whole.secret);
    return this.#rules.maskOf(whole.secret);
  }

  #maskFrom(text: string, start: number): string {
    const secret = text.slice(start);
    return this.#maskText(text.slice(0, start) + (isMask(secret) ? secret : this.#maskWhole(secret, true)));
  }

  #maskWhole(text: string, learn: boolean): string {
    const secret = { kind: "secret", text };
    if (learn) this.found.push(secret);
    return this.#rules.maskOf(secret);
  }

  #maskText(original: string): string {
    const { plainTexts } = this.#rules;
    const isShort = original.length <= LONGEST_PLAIN_TEXT;
    if (isShort && plainTexts.has(original)) return original;
    const masked = this.#coverSecrets(original);
    if (isShort && masked === original && this.#judge(original) === "plain") {
      if (plainTexts.size === MOST_PLAIN_TEXTS) plainTexts.clear();
      plainTexts.add(original);
    }
    return masked;
  }

  #coverSecrets(original: string): string {
    const covered = this.#rules.covered?.get(original) ?? this.#cover(original);
    this.#rules.covered?.set(original, covered);
    for (const secret of covered.found) this.found.push(secret);
    return covered.text;
  }

  #cover(original: string): Covered {
    const found: Secret[] = [];
    let text = original;
    for (let pass = 0; pass < MAX_PASSES && !isMask(text); pass++) {
      const spans = this.#find(blankMasks(text));
      if (spans.length === 0) break;
      for (const { secret, learn } of spans) if (learn) found.push(secret);
      const covered = cover(text, spans, this.#rules.maskOf);
      if (covered === text) break;
      text = covered;
    }
    return { text, found };
  }

  #find(text: string): Span[] {
    const spans: Span[] = [];
    for (const find of this.#rules.finders) find(text, spans);
    return spans;
  }
}
