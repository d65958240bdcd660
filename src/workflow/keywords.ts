import type { Edge } from "./model.js";

/** The state that the goal's words point to, if they point to exactly one. */
export function keywordTarget(edges: readonly Edge[], goal: string): string | undefined {
  if (!goal || !edges.some(({ keywords }) => keywords)) return undefined;
  const text = spaced(goal);
  const matching = edges.filter(({ keywords }) => keywords?.some((keyword) => text.includes(spaced(keyword))));
  const [target, ...others] = new Set(matching.map((edge) => edge.target));
  return others.length ? undefined : target;
}

/** Puts one space around each word and each mark, so that a plain search finds whole words only. */
function spaced(text: string): string {
  const tokens = text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+|\S/gu);
  return ` ${tokens?.join(" ") ?? ""} `;
}
