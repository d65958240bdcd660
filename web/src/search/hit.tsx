import type { ReactNode } from "react";
import { Link } from "wouter";
import { glimpseOfCall, lookOfCall, wouldHave } from "../../../src/operator/describe/summary.js";
import type { FoundCall } from "../api/client.js";
import { Line } from "../text/text.js";
import { Headline } from "../timeline/event-row.js";
import { RelativeTime } from "../ui/time.js";

interface Props {
  readonly call: FoundCall;
  /** Absent for a call that reached no run. */
  readonly link: { readonly href: string; readonly state?: unknown } | undefined;
  readonly isCurrent?: boolean;
  /** Where the call was made. */
  readonly children: ReactNode;
}

export function Hit({ call, link, isCurrent, children }: Props) {
  const { tool, code, message, rule, observed = [] } = call;
  const isEnforced = rule !== null && !observed.some((one) => one.rule === rule);
  const why = [isEnforced && `Rule ${rule}`, ...observed.map(wouldHave), message].filter(Boolean).join(" · ");
  const content = (
    <>
      <span className="event-text">
        <Headline {...lookOfCall(call)} name={tool} code={code ?? undefined} />
        <span className="detail one-line faint">
          <Line>{glimpseOfCall(call)}</Line>
        </span>
      </span>
      <span className="about one-line faint">
        {children}
        {why && (
          <span>
            <Line>{why}</Line>
          </span>
        )}
      </span>
      <RelativeTime time={call.time} />
    </>
  );
  return (
    <li>
      {link ? (
        <Link className="hit" aria-current={isCurrent || undefined} {...link}>
          {content}
        </Link>
      ) : (
        <div className="hit">{content}</div>
      )}
    </li>
  );
}
