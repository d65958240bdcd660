// Patterns that find a text within a name, in any case. SQLite knows the cases of ASCII alone, and PostgreSQL those of
// its locale, so a pattern lists each letter's cases itself.

/** For SQLite's GLOB. In brackets, no character but a leading ^ has a special meaning. */
export function globFor(text: string): string {
  return `*${spellings(text)
    .map((cases) => (cases[0] === "^" ? "^" : `[${cases.join("")}]`))
    .join("")}*`;
}

/** For PostgreSQL's `~`. */
export function regexFor(text: string): string {
  return spellings(text)
    .map((cases) => `(?:${cases.map((one) => one.replace(/[$()*+.?[\\\]^{|}]/, "\\$&")).join("|")})`)
    .join("");
}

/** For each character, those that match it. One that can't be stored is looked for as the escape that stands for it. */
function spellings(text: string): string[][] {
  const stored = text.replace(/[\p{Cc}\p{Surrogate}]/gu, (one) => JSON.stringify(one).slice(1, -1));
  return Array.from(stored.normalize(), (character) => {
    const upper = character.toUpperCase();
    const cases = upper === "Σ" ? ["Σ", "σ", "ς"] : [character, upper, character.toLowerCase()];
    return [...new Set(cases)].filter((one) => [...one].length === 1);
  });
}
