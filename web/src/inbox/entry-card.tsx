import { ApprovalCard } from "./approval-card.js";
import type { CardProps } from "./card.js";
import { DoubtCard } from "./doubt-card.js";
import { FrozenCard, HandoffCard } from "./run-cards.js";

export function EntryCard({ entry, ...props }: CardProps) {
  if (entry.kind === "approval") return <ApprovalCard entry={entry} {...props} />;
  if (entry.kind === "doubt") return <DoubtCard entry={entry} {...props} />;
  if (entry.kind === "handoff") return <HandoffCard entry={entry} {...props} />;
  return <FrozenCard entry={entry} {...props} />;
}
