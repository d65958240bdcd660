import { compilePattern } from "../expressions/functions.js";
import type { Path } from "../findings.js";
import { readingsOf } from "./readings.js";
import { ANYTHING, IN_SEGMENT, overlap, type Shape, shapeOfTemplate } from "./template.js";

/** Judging a URI takes time in proportion to its length times the pattern's. */
const LONGEST_URI = 16_384;

/** One entry of `resources`. `*` stands for text within a segment and `**` for any, and nothing else is special. */
export class ResourcePattern {
  readonly server: string;
  readonly pattern: string;
  readonly at: Path;
  /** Whether it takes in every URI, so that there is nothing to get round. */
  readonly isEverything: boolean;
  readonly #shape: Shape;
  /** One expression for all of the pattern's own readings, since it may hold percent-encoding too. */
  readonly #decoded: string;
  readonly #exact: string;

  constructor(server: string, pattern: string, at: Path) {
    this.server = server;
    this.pattern = pattern;
    this.at = at;
    this.isEverything = /^\*+$/.test(pattern);
    this.#shape = pattern
      .split(/(\*\*+\/?|\*)/)
      .flatMap((part, index): Shape => (index % 2 ? [part === "*" ? IN_SEGMENT : ANYTHING] : [...part]));
    this.#exact = toExpression(pattern);
    // An encoded star is no wildcard, however often it is decoded.
    const readings = readingsOf(pattern) ?? [];
    const stars = (text: string) => text.split("*").length;
    const sound = readings.filter((reading) => stars(reading) === stars(pattern));
    this.#decoded = [this.#exact, ...sound.map(toExpression)].join("|");
  }

  /** True only if the URI is inside the pattern however a server decodes it, with or without its query and fragment. */
  matches(uri: string): boolean {
    if (this.isEverything) return true;
    if (!this.pattern.includes("*")) return uri === this.pattern;
    if (uri.length > LONGEST_URI || !compilePattern(this.#exact).matches(uri)) return false;
    const ending = this.pattern.includes("#") ? "" : this.pattern.includes("?") ? /#.*/s : /[?#].*/s;
    const fits = (text: string) => compilePattern(this.#decoded).matches(text);
    return readingsOf(uri)?.every((reading) => fits(reading) && fits(reading.replace(ending, ""))) ?? false;
  }

  /** Whether a URI template can expand to something inside the pattern. */
  meets(template: string): boolean {
    if (this.isEverything || !template.includes("{")) return this.matches(template);
    if (template.length > LONGEST_URI || !readingsOf(template.replace(/\{[^{}]*\}/g, "x"))) return false;
    return overlap(shapeOfTemplate(template), this.#shape);
  }

  /** Whether this start of a variable's value climbs out of its folder. */
  isEscapedBy(prefix: string): boolean {
    return prefix.length > LONGEST_URI || !readingsOf(prefix);
  }

  overlaps(other: ResourcePattern): boolean {
    return overlap(this.#shape, other.#shape);
  }
}

/** No wildcard begins with an empty segment: joined to a folder, `guide//etc/passwd` would be an absolute path. */
function toExpression(pattern: string): string {
  const parts = pattern.split(/(\*\*+\/?|\*)/).map((part, index, all) => {
    if (index % 2 === 0) return part.replace(/[\\^$.|?+()[\]{}]/g, "\\$&");
    const [before = "", after = ""] = [all[index - 1], all[index + 1]];
    const startsSegment = before.endsWith("/");
    if (part === "*") return startsSegment && after.startsWith("/") ? "[^/]+" : "[^/]*";
    if (!startsSegment) return part.endsWith("/") ? ".*/" : ".*";
    const first = before.endsWith("://") ? "" : "[^/]";
    return `(?:${first}.*${part.endsWith("/") ? "/" : ""})?`;
  });
  return `(?s:${parts.join("")})`;
}
