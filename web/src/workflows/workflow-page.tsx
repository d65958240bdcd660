import { useQuery } from "@tanstack/react-query";
import { CircleAlert } from "lucide-react";
import { useTitle } from "../shell/title.js";
import { LongText } from "../text/long-text.js";
import { Line, Text } from "../text/text.js";
import { Badge } from "../ui/badge.js";
import { Notice } from "../ui/notice.js";
import { Outdated, Pending } from "../ui/placeholder.js";
import { Callers } from "./callers.js";
import { Lock } from "./lock.js";
import { StatusCounts, useRowLimit } from "./parts.js";
import { overviewQuery } from "./queries.js";
import { Quotas } from "./quotas.js";
import { Refusals } from "./refusals.js";
import { RemovedStates, States } from "./states.js";
import "./workflows.css";

export function WorkflowPage({ name }: { readonly name: string }) {
  useTitle(name);
  const [limit, showMore] = useRowLimit();
  const query = useQuery(overviewQuery(name, limit));
  const overview = query.data;
  if (!overview) return <Pending query={query} what="the workflow" />;
  const { hosted, description, runs, fault, withheld } = overview;
  return (
    <div className="page">
      <header className="page-header">
        <div className="overview-title">
          <div className="page-title">
            <h1 className="one-line">
              <Line>{name}</Line>
            </h1>
            {!hosted && <Badge tone="neutral">Not hosted here</Badge>}
          </div>
          {description && (
            <p className="faint">
              <Text>{description}</Text>
            </p>
          )}
        </div>
        <StatusCounts name={name} runs={runs} />
      </header>
      <Outdated query={query} />
      {fault && (
        <Notice tone="warn" icon={CircleAlert}>
          <strong>The file's latest edit is not served.</strong> This page shows the version that is.
          <LongText text={fault} name="fault" />
        </Notice>
      )}
      {Boolean(withheld?.length) && <Lock overview={overview} />}
      <RemovedStates overview={overview} />
      <States overview={overview} />
      <div className="overview-columns">
        <div className="stack">
          <Refusals workflow={name} />
          <Callers overview={overview} onMore={showMore} />
        </div>
        <div className="stack">
          <Quotas workflow={name} />
          {!withheld?.length && <Lock overview={overview} />}
        </div>
      </div>
    </div>
  );
}
