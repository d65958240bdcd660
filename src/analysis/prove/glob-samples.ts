const MOST_STATES = 20_000;
/** The first of these that no pattern has stands for every character that none has. */
const OTHER_CHARACTERS = "xyzqw0123456789\uE000";
/** Other characters, such as `[` and `(`, have meanings in a glob that are not followed here. */
const FOLLOWED = /^[\p{L}\p{N}_.\-/:#@ *?]*$/u;

/**
 * Names that between them match the globs in every combination in which any name does, shortest first. It runs all the
 * globs at once over ever longer names, and drops a name that leaves each glob where an earlier one did.
 *
 * @example sampleNames(["a*", "*b"]) // "a", "b", "x", "ab" and some more
 */
export function sampleNames(patterns: readonly string[]): string[] | undefined {
  const globs = [...new Set(patterns.flatMap(expandBraces))].map((glob) => [...glob]);
  if (!globs.every((glob) => FOLLOWED.test(glob.join("")))) return undefined;
  const literals = new Set(globs.flat().filter((character) => character !== "*" && character !== "?"));
  const other = [...OTHER_CHARACTERS].find((character) => !literals.has(character)) ?? "";
  const alphabet = [other, ...literals, ...(globs.flat().includes("?") ? ["/"] : [])];

  const start = { name: "", places: globs.map((glob) => skipStars(glob, [0])) };
  const found = new Map([["start", start]]);
  // A map's iterator also visits what is added meanwhile.
  for (const { name, places } of found.values()) {
    for (const character of alphabet) {
      const next = globs.map((glob, index) => consume(glob, places[index] ?? [], character));
      const key = next.join(";");
      if (!found.has(key)) found.set(key, { name: name + character, places: next });
    }
    if (found.size > MOST_STATES) return undefined;
  }
  return [...found.values()].slice(1).map(({ name }) => name);
}

/** The places in a glob that one more character can lead to. */
function consume(glob: readonly string[], places: readonly number[], character: string): number[] {
  const next = places.flatMap((place) => {
    const token = glob[place];
    if (token === "*") return [place];
    return token === character || (token === "?" && character !== "/") ? [place + 1] : [];
  });
  return skipStars(glob, next);
}

function skipStars(glob: readonly string[], places: readonly number[]): number[] {
  const reached = new Set(places);
  for (const place of reached) if (glob[place] === "*") reached.add(place + 1);
  return [...reached].sort((a, b) => a - b);
}

function expandBraces(pattern: string): string[] {
  const [braces, choices] = /\{([^{}]*,[^{}]*)\}/.exec(pattern) ?? [];
  if (!braces || !choices) return [pattern];
  return choices.split(",").flatMap((choice) => expandBraces(pattern.replace(braces, () => choice)));
}
