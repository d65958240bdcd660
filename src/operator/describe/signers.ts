import type { PendingApproval } from "../types.js";

/** Who must approve and who has, such as "2 people of finance; so far ada". Null when any one operator may. */
export function describeSigners({ from, count, signedBy }: PendingApproval): string | null {
  if (count === null) return null;
  const people = `${count} ${count === 1 ? "person" : "people"}${from ? ` of ${from.join(" or ")}` : ""}`;
  return `${people}; so far ${signedBy.join(", ") || "nobody"}`;
}
