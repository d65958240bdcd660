import type { Json } from "../common/json.js";
import { LONGEST_MEMOIZED, memoize } from "../common/memoize.js";
import { findAssignments } from "./assignments.js";
import { createLiteralFinder, type Finder } from "./literals.js";
import { Masker, type Rules } from "./masker.js";
import { BLANK, formatMask, type Secret, type Span } from "./masks.js";
import { findNamed } from "./named.js";
import { createNameJudge, isOrdinaryWord, MIN_LEARNT_LENGTH } from "./names.js";
import { sparingPaths } from "./paths.js";
import { createPatternFinder } from "./patterns.js";
import { findShapes } from "./shapes.js";

export interface RedactorOptions {
  /** Keyed, so that a mask shows two secrets to be the same and is no help in guessing either. */
  readonly fingerprint: (text: string) => string;
  /** More sensitive names. */
  readonly fields?: readonly string[];
  /** More shapes of secret, in RE2 syntax. */
  readonly patterns?: readonly string[];
  /** Values to mask wherever they appear. */
  readonly credentials?: readonly string[];
}

export interface Redactor {
  /** Never changes `value`, and returns that very object when it holds no secret. */
  mask<T extends Json>(value: T): T;
  maskText(text: string): string;
  /** Masks in all of the values what is found in any of them, and the `known` secrets too. */
  maskTogether(values: readonly Json[], known?: readonly Secret[]): Masked[];
}

export interface Masked {
  readonly value: Json;
  /** The secrets in it that another redactor might not recognise. */
  readonly secrets: readonly Secret[];
}

const MIN_CREDENTIAL_LENGTH = 4;
/** Bounds the memory that the search for echoes takes. Secrets past it are still masked where their names stand. */
const MAX_LEARNT_CHARACTERS = 256 * 1024;
const AUTH_SCHEME = /^(?:bearer|basic|token) +/i;

/**
 * @example
 * createRedactor({ fingerprint }).mask({ user: "ada", password: "opensesame" });
 * // { user: "ada", password: "[redacted:secret:5d1f0c9a77e2]" }
 */
export function createRedactor({
  fingerprint,
  fields = [],
  patterns = [],
  credentials = [],
}: RedactorOptions): Redactor {
  const judge = memoize(createNameJudge(fields));
  const masksOfKind = memoize((kind) => memoize((text) => formatMask(kind, fingerprint(text))));
  const maskOf = ({ kind, text }: Secret) => masksOfKind(kind)(text);
  const own = credentials
    .flatMap((text) => withoutScheme({ kind: "credential", text }))
    .filter(({ text }) => text.trim().length >= MIN_CREDENTIAL_LENGTH);
  const ownTexts = new Set(own.map(({ text }) => text));
  const finders: Finder[] = [
    sparingPaths(findShapes),
    ...(own.length > 0 ? [createLiteralFinder(own)] : []),
    sparingPaths((text, spans) => {
      findAssignments(text, judge, spans);
      findNamed(text, judge, spans);
    }),
    ...patterns.map(createPatternFinder),
  ];

  const ownRules: Rules = {
    judge,
    maskOf,
    finders,
    secretsIn: (text) => new Masker(ownRules).secretsIn(text),
    plainTexts: new Set(),
  };

  // A run that holds secrets is masked whole at each commit, and most of its texts have not changed.
  const findAgain = skippingPlainTexts(finders);

  function maskEach(values: readonly Json[], literals: readonly Secret[]): Masked[] {
    const rules: Rules =
      literals.length > 0
        ? {
            ...ownRules,
            finders: [findAgain, createLiteralFinder(literals)],
            plainTexts: new Set(),
            covered: new Map(),
            lists: new Map(),
          }
        : ownRules;
    return values.map((value) => {
      const masker = new Masker(rules);
      return { value: masker.mask(value), secrets: worthLearning(masker.found) };
    });
  }

  function maskTogether(values: readonly Json[], known: readonly Secret[] = []): Masked[] {
    const masked = maskEach(values, known);
    if (masked.every(({ secrets }) => secrets.length === 0)) return masked;
    const knownTexts = new Set(known.map(({ text }) => text));
    const learnt = masked
      .flatMap(({ secrets }) => secrets)
      .filter(({ text }) => !knownTexts.has(text) && !ownTexts.has(text));
    return learnt.length === 0 ? masked : maskEach(values, [...known, ...worthLearning(learnt)]);
  }

  const mask = <T extends Json>(value: T) => (maskTogether([value])[0] as Masked).value as T;
  return { mask, maskText: mask, maskTogether };
}

/** The finders as one that searches a short, plain text only once. */
function skippingPlainTexts(finders: readonly Finder[]): Finder {
  const findAll = (text: string, spans: Span[]) => {
    for (const find of finders) find(text, spans);
    return spans;
  };
  const isPlain = memoize((text) => findAll(text, []).length === 0);
  return (text, spans) => {
    if (text.length > LONGEST_MEMOIZED || !isPlain(text)) findAll(text, spans);
  };
}

function worthLearning(found: Secret[]): Secret[] {
  if (found.length === 0) return found;
  const distinct = new Map<string, Secret>();
  let room = MAX_LEARNT_CHARACTERS;
  for (const secret of found.flatMap(withoutScheme)) {
    const { kind, text } = secret;
    if (distinct.has(text) || text.length > room || text.includes(BLANK) || text.includes("[redacted:")) continue;
    if (kind !== "credential" && (text.trim().length < MIN_LEARNT_LENGTH || isOrdinaryWord(text))) continue;
    distinct.set(text, secret);
    room -= text.length;
  }
  return [...distinct.values()];
}

/** The value of an Authorization header, and the token in it. */
function withoutScheme(secret: Secret): Secret[] {
  const text = secret.text.replace(AUTH_SCHEME, "");
  return text === secret.text || text.length < MIN_LEARNT_LENGTH ? [secret] : [secret, { kind: secret.kind, text }];
}
