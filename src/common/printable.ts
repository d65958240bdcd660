/**
 * Controls, formatting such as right-to-left overrides, line and paragraph separators, what is drawn as nothing
 * (fillers, variation selectors), and accents piled past what a cell holds.
 */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|\p{M}{4,64}/gu;

/** Spells out the characters that could act on a terminal or disguise a text, as JSON would escape them. */
export function printable(text: string, { lines = false } = {}): string {
  return text.replace(UNPRINTABLE, (character) => {
    if (character === "\n") return lines ? character : "\\n";
    if (character === "\t" && lines) return character;
    return character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join("");
  });
}
