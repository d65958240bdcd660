import type { Span } from "./masks.js";

interface Shape {
  readonly kind: string;
  /**
   * Linear by construction: it either fails within a bounded stretch or takes all that it scanned. Where it has a
   * group, the group is the secret and the rest only gives it away.
   */
  readonly pattern: RegExp;
  readonly accepts?: (secret: string) => boolean;
  /** Whether it may follow a letter or digit. */
  readonly anywhere?: boolean;
}

const SHAPES: readonly Shape[] = [
  { kind: "anthropic", pattern: /sk-ant-[\w-]{16}[\w-]*/ },
  { kind: "openai", pattern: /sk-(?!ant-)[\w-]{20}[\w-]*/ },
  { kind: "github", pattern: /(?:gh[pousr]_|github_pat_)\w{20}\w*/ },
  { kind: "gitlab", pattern: /glpat-[\w-]{20}[\w-]*/ },
  { kind: "npm", pattern: /npm_[A-Za-z\d]{36}[A-Za-z\d]*/ },
  { kind: "aws", pattern: /(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}[A-Z\d]*/ },
  { kind: "slack", pattern: /(?:xox[a-z]|xapp)-[\w-]{10}[\w-]*/ },
  { kind: "slack", pattern: /hooks\.slack\.com\/(?:services|workflows|triggers)\/([\w/]{16}[\w/]*)/ },
  { kind: "stripe", pattern: /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{10}[A-Za-z\d]*/ },
  { kind: "google", pattern: /(?:AIza|ya29\.|GOCSPX-)[\w-]{20}[\w-]*/ },
  { kind: "pawl", pattern: /pawl_tk_[\w-]{20}[\w-]*/ },
  { kind: "jwt", pattern: /eyJ[\w-]{7}[\w-]*(?:\.[\w-]+){0,4}/, accepts: (token) => token.includes(".") },
  {
    kind: "bearer",
    pattern: /(?:[Bb]earer|BEARER)(?: {1,4}|%20)([\w.~+/-]{8}[\w.~+/-]*={0,2})/,
    accepts: (token) => !/^[A-Za-z][a-z]{0,15}\.?$/.test(token),
  },
  {
    kind: "private-key",
    pattern:
      /-----BEGIN [A-Z\d ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----[\s\S]*?(?:-----END [A-Z\d ]{1,48}-----|(?=\\{0,7}")|$)/,
    anywhere: true,
  },
  { kind: "url-password", pattern: /:\\?\/\\?\/[^\s:/"]{0,128}:([^\s/"]{1,2048})@/, anywhere: true },
  // A token in place of a user, as Git takes one.
  { kind: "url-password", pattern: /https?:\\?\/\\?\/([\w-]{20,256})@/, accepts: (token) => /\d/.test(token) },
  // A slash ends the host of a web address, so digits before one are a port. Other URLs often have it unescaped.
  {
    kind: "url-password",
    pattern: /:\\?\/\\?\/[\w.%+@-]{0,128}:(?!\d*\\?\/|[$<{]|port\b)([^\s"@]{1,256})@(?=[\w[])/,
    anywhere: true,
  },
  {
    kind: "url-password",
    pattern:
      /(?:postgres|mysql|mariadb|mssql|mongodb|redis|amqp)[\w+]{0,16}:\\?\/\\?\/[\w.%+@-]{0,128}:((?:(?!:\\?\/\\?\/|\?\w{1,32}=)[^\s"]){1,256})@(?=[\w[])/,
  },
  {
    kind: "card",
    pattern:
      /(?<![\d_]|[\da-fA-F][.-])[2-6]\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{4,5})(?!\w|[.-]\w)/,
    accepts: isCardNumber,
  },
];

/** In JSON text and in URLs, the letter of an escape is no part of the word that follows it. */
const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]|%[\dA-Fa-f]{2}))`;
const ANY_SHAPE = new RegExp(SHAPES.map(({ pattern }) => pattern.source.replace(/^\(\?<!.*?\)/, "")).join("|"));
const SEARCHES = SHAPES.map((shape) => ({
  ...shape,
  search: new RegExp((shape.anywhere ? "" : WORD_START) + shape.pattern.source, "dg"),
}));
const SHORTEST_SHAPE = 6;

/** Finds the secrets that can be told by their look. */
export function findShapes(text: string, spans: Span[]): void {
  if (text.length < SHORTEST_SHAPE || !ANY_SHAPE.test(text)) return;
  for (const { kind, search, accepts } of SEARCHES) {
    search.lastIndex = 0;
    for (let match = search.exec(text); match; match = search.exec(text)) {
      const [start, end] = (match.indices as RegExpIndicesArray).at(-1) as [number, number];
      const secret = { kind, text: text.slice(start, end) };
      if (accepts?.(secret.text) ?? true) spans.push({ start, end, secret, learn: match.length > 1 });
    }
  }
}

const CARD_ISSUER = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/;

/** Asks for an issuer's prefix and length as well as the Luhn check, which one number in ten passes by chance. */
function isCardNumber(text: string): boolean {
  const digits = text.replace(/[ -]/g, "");
  if (!CARD_ISSUER.test(digits)) return false;
  const weighted = [...digits].reverse().map((digit, index) => Number(digit) * (index % 2 === 1 ? 2 : 1));
  return weighted.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}
