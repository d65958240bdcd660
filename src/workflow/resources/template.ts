/** Stands for any text within one segment. */
export const IN_SEGMENT = 0;
/** Stands for any text at all. */
export const ANYTHING = 1;

/** A set of URIs, as single characters and wildcards. */
export type Shape = readonly (string | typeof IN_SEGMENT | typeof ANYTHING)[];

const EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;
const SEPARATORS: Record<string, string> = { "": ",", "+": ",", "#": ",", "?": "&" };

/** The URIs that an RFC 6570 template can expand to, and a few more. */
export function shapeOfTemplate(template: string): Shape {
  return template.split(/(\{[^{}]*\})/).flatMap((part, index): Shape => {
    if (index % 2 === 0) return [...part];
    return [/^\{[+#/]|\*\}$/.test(part) ? ANYTHING : IN_SEGMENT];
  });
}

export function variablesOf(template: string): string[] {
  return [...template.matchAll(EXPRESSION)].flatMap(([, , list = ""]) => namesIn(list));
}

/** Fills in each expression that `values` has a variable of, with no encoding, and leaves the others as they are. */
export function fillTemplate(template: string, values: ReadonlyMap<string, string>): string {
  return template.replace(EXPRESSION, (whole, operator: string, list: string) => {
    const isNamed = operator !== "" && ";?&".includes(operator);
    const parts = namesIn(list).flatMap((name) => {
      // A brace in a value must not pass for an expression.
      const value = values.get(name)?.replace(/[{}]/g, encodeURIComponent);
      return value === undefined ? [] : [isNamed ? `${name}=${value}` : value];
    });
    return parts.length ? operator.replace("+", "") + parts.join(SEPARATORS[operator] ?? operator) : whole;
  });
}

function namesIn(list: string): string[] {
  return list.split(",").map((name) => name.replace(/\*$|:\d+$/, ""));
}

/** Whether some URI has both shapes. The time is the product of their lengths. */
export function overlap(one: Shape, other: Shape): boolean {
  const isWild = (part: Shape[number] | undefined) => typeof part === "number";
  const takes = (wild: Shape[number] | undefined, part: Shape[number] | undefined) =>
    wild === ANYTHING || (wild === IN_SEGMENT && part !== "/");
  // `row[j]` says whether one text can lead to place `i` of `one` and place `j` of `other`.
  let above: boolean[] = [];
  for (let i = 0; i <= one.length; i++) {
    const row: boolean[] = [];
    for (let j = 0; j <= other.length; j++) {
      const [passed, otherPassed] = [one[i - 1], other[j - 1]];
      row[j] = Boolean(
        (i === 0 && j === 0) ||
          (above[j - 1] && passed === otherPassed) ||
          (above[j] && (isWild(passed) || takes(other[j], passed))) ||
          (row[j - 1] && (isWild(otherPassed) || takes(one[i], otherPassed))),
      );
    }
    if (!row.includes(true)) return false;
    above = row;
  }
  return above[other.length] === true;
}

/** Whether a template can expand to this URI. */
export function fitsTemplate(template: string, uri: string): boolean {
  return overlap([...uri], shapeOfTemplate(template));
}
