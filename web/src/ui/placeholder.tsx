import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { OperatorError } from "../../../src/operator/client.js";
import { Button } from "./button.js";
import { ErrorText } from "./notice.js";
import "./placeholder.css";

interface Props {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly action?: ReactNode;
  readonly children: ReactNode;
}

/** Stands where there is nothing to show, and says what to do about it. */
export function Empty({ icon: Icon, title, action, children }: Props) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

/** Stands in for a query that has no data: while it loads, or after it failed. */
export function Pending({ query, what }: { readonly query: UseQueryResult; readonly what: string }) {
  if (!query.error) {
    return (
      <div className="loading" role="status">
        <span className="spoken">Loading {what}</span>
        <i />
        <i />
        <i />
      </div>
    );
  }
  const retry = <Button onClick={() => query.refetch()}>Try again</Button>;
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title={`Could not load ${what}`} action={retry}>
        <ErrorText error={query.error} />
      </Empty>
    </div>
  );
}

/** Warns when a query's data could not be read again. The top bar already says so when the daemon is gone. */
export function Outdated({ query: { error, data } }: { readonly query: UseQueryResult }) {
  if (!error || !data || (error instanceof OperatorError && error.status === 0)) return null;
  return (
    <p className="offline" data-tone="warn" role="alert">
      This view may be out of date. <ErrorText error={error} />
    </p>
  );
}
