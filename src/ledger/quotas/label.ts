import type { Json } from "../../common/json.js";
import type { Spend } from "../../common/quotas.js";
import type { Redactor, Secret } from "../../redact/index.js";

const LONGEST_LABEL = 200;

/** A spend's key as operators see it. It is masked before it is cut, since half a secret would not be recognised. */
export function labelOf({ per, arguments: args }: Spend, redactor: Redactor, known: readonly Secret[]): string {
  const [maskedArgs, maskedPer] = redactor.maskTogether([args, per], known).map(({ value }) => value);
  // A short secret, such as a PIN, is masked only where its name stands, and a key has no name.
  const showsSecret = hiddenTexts(args, maskedArgs).some((text) => String(maskedPer).includes(text));
  const label = showsSecret ? redactor.mask({ secret: per }).secret : String(maskedPer);
  return label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL)}…` : label;
}

/** The texts and numbers in a value that its masked form does not show as they are. */
function hiddenTexts(value: Json, masked: Json | undefined): string[] {
  if (value === masked || value === null || value === "") return [];
  if (typeof value !== "object") return [String(value)];
  const maskedParts = new Map(typeof masked === "object" && masked !== null ? Object.entries(masked) : []);
  return Object.entries(value).flatMap(([name, part]) => hiddenTexts(part, maskedParts.get(name)));
}
