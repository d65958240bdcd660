import type { ReactNode } from "react";
import type { Status } from "../api/client.js";
import "./badge.css";
import type { Tone } from "../../../src/operator/describe/summary.js";

export type { Tone };

export const STATUS_LOOKS: Readonly<Record<Status, { readonly label: string; readonly tone: Tone }>> = {
  active: { label: "Active", tone: "accent" },
  waiting: { label: "Waiting", tone: "warn" },
  frozen: { label: "Frozen", tone: "cold" },
  in_doubt: { label: "In doubt", tone: "bad" },
  succeeded: { label: "Succeeded", tone: "good" },
  failed: { label: "Failed", tone: "bad" },
  cancelled: { label: "Cancelled", tone: "neutral" },
};

export function Badge({ tone, children }: { readonly tone: Tone; readonly children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { readonly status: Status }) {
  const { label, tone } = STATUS_LOOKS[status];
  return (
    <Badge tone={tone}>
      <span className="dot" />
      {label}
    </Badge>
  );
}
