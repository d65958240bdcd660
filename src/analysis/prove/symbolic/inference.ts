import { contains, FALSE, isWithin, NULL, NUMBER, of, STRING, soleValue, TRUE } from "./domain.js";
import type { Branch, Fact } from "./facts.js";
import { EQUAL, ORDER, WITHIN } from "./operators.js";
import { compute, type Outcome, type Term } from "./terms.js";

/** What follows from one fact together with the others of its branch. An empty domain means a contradiction. */
export function consequencesOf([term, relation]: Fact, branch: Branch): Fact[] {
  const [left, right] = term.parts;
  if (!left || !right) return [];
  if (term.operator === WITHIN) return fromOtherFolders(term, left, right, branch);
  if (term.operator === EQUAL && relation.kinds === TRUE) {
    return [
      [left, branch.domainOf(right)],
      [right, branch.domainOf(left)],
    ];
  }
  if (!isOrdering([term, relation])) return [];
  if (isText(left.value) || isText(right.value)) {
    const subject = isText(left.value) ? right : left;
    return [[subject, of(someTextFits(subject, branch) ? STRING : 0)]];
  }

  const [a, b] = [branch.domainOf(left), branch.domainOf(right)];
  if (a.kinds !== NUMBER && b.kinds !== NUMBER) return [];
  const [isAtMost, isAtLeast] = [relation.most <= 0, relation.least >= 0];
  return [
    [left, of(NUMBER, isAtLeast ? b.least : -Infinity, isAtMost ? b.most : Infinity)],
    [right, of(NUMBER, isAtMost ? a.least : -Infinity, isAtLeast ? a.most : Infinity)],
  ];
}

/** Whether the fact is a comparison that is known not to fail. */
function isOrdering([{ operator }, relation]: Fact): boolean {
  return operator === ORDER && isWithin(relation, NUMBER | NULL);
}

function isText(value: Outcome): value is string {
  return typeof value === "string";
}

/** A path within a subfolder is within the folder, and one outside the folder is outside the subfolder. */
function fromOtherFolders(term: Term, path: Term, folder: Term, branch: Branch): Fact[] {
  const isKnownToMatch = (one: Term, pattern: RegExp) => {
    const text = soleValue(branch.domainOf(one));
    return isText(text) && pattern.test(text);
  };
  // A folder within a network share may be written with slashes, and is then read as a POSIX path.
  const encloses = (outer: Term, inner: Term) =>
    isKnownToMatch(outer, /^[^\\]/) && branch.domainOf(branch.terms.apply(WITHIN, [inner, outer])).kinds === TRUE;

  return [...branch.known].flatMap(([{ operator, parts }, { kinds }]): Fact[] => {
    const [otherPath, other] = parts;
    if (operator !== WITHIN || otherPath !== path || !other) return [];
    if (kinds === TRUE && encloses(folder, other)) return [[term, of(TRUE)]];
    // No path is surely outside a folder that has a Windows short name, such as PROGRA~1.
    return kinds === FALSE && encloses(other, folder) && isKnownToMatch(folder, /^(?!.*~\d)/s)
      ? [[term, of(FALSE)]]
      : [];
  });
}

/** Whether some text meets all that is known of how this term compares with texts that are written out. */
function someTextFits(subject: Term, branch: Branch): boolean {
  const textsIn = ([{ parts }]: Fact) => parts.map(({ value }) => value).filter(isText);
  const bounds = [...branch.known].filter(
    (fact) => isOrdering(fact) && fact[0].parts.includes(subject) && textsIn(fact).length > 0,
  );
  // The least text that meets them is empty, or is a bound or the text just after one.
  const candidates = ["", ...bounds.flatMap(textsIn).flatMap((text) => [text, `${text}\0`])];
  return (branch.domainOf(subject).only ?? candidates).some((candidate) =>
    bounds.every(([{ parts }, relation]) => {
      const operands = parts.map((part) => (part === subject ? candidate : part.value));
      return contains(relation, compute(ORDER, operands));
    }),
  );
}
