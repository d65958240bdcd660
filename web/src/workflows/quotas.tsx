import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { formatCount } from "../../../src/common/counted.js";
import type { QuotaKey, QuotaOverview } from "../api/client.js";
import { searchAddress } from "../shell/addresses.js";
import { Name } from "../text/text.js";
import { Badge } from "../ui/badge.js";
import { Outdated, Pending } from "../ui/placeholder.js";
import { RelativeTime } from "../ui/time.js";
import { Count, More, Section, useRowLimit } from "./parts.js";
import { quotasQuery } from "./queries.js";

export function Quotas({ workflow }: { readonly workflow: string }) {
  const [limit, showMore] = useRowLimit();
  const query = useQuery(quotasQuery(workflow, limit));
  return (
    <Section title="Quotas">
      <Outdated query={query} />
      {!query.data && <Pending query={query} what="the quotas" />}
      {query.data?.length === 0 && <p className="note">This workflow has no quotas.</p>}
      {query.data?.map((quota) => (
        <Quota key={quota.rule} workflow={workflow} quota={quota} onMore={showMore} />
      ))}
    </Section>
  );
}

interface Props {
  readonly workflow: string;
  readonly quota: QuotaOverview;
  readonly onMore: () => void;
}

function Quota({ workflow, quota, onMore }: Props) {
  const { rule, observed, keys, hasMoreKeys } = quota;
  // Keys that differ only in what is masked or cut look the same.
  const rows = keys.map((use, place) => ({ use, place }));
  return (
    <div className="quota">
      <div className="row">
        <h3>
          <Link href={searchAddress({ workflow, rule })}>
            <Name>{rule}</Name>
          </Link>
        </h3>
        <span className="faint">{termsOf(quota)}</span>
        {observed && <Badge tone="neutral">Only observed</Badge>}
      </div>
      {keys.length === 0 ? (
        <p className="note">Nothing has been spent.</p>
      ) : (
        <table className="figures">
          <thead>
            <tr>
              <th>Key</th>
              <th className="figure">Spent</th>
              <th className="figure">Left</th>
              <th className="figure">Comes back</th>
            </tr>
          </thead>
          <tbody>
            {rows.map(({ use, place }) => (
              <tr key={place}>
                <th scope="row">
                  {use.per === "" ? <span className="faint">All calls</span> : <Name>{use.per}</Name>}
                </th>
                <Count>{use.spent}</Count>
                <td className="figure">
                  {use.left === 0 ? <Badge tone="bad">0</Badge> : use.left === null ? "–" : formatCount(use.left)}
                </td>
                <td className="figure">
                  <Renewal use={use} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {hasMoreKeys && (
        <More what="keys" onClick={onMore}>{`Showing the ${formatCount(keys.length)} keys that spent last.`}</More>
      )}
    </div>
  );
}

function termsOf({ max, within }: QuotaOverview): string {
  if (max === null) return "is no longer in the workflow";
  return `at most ${formatCount(max)} ${within === null ? "in all" : `within ${within}`}`;
}

function Renewal({ use: { spent, left, nextRoomAt, allBackAt } }: { readonly use: QuotaKey }) {
  if (!nextRoomAt || !allBackAt) return <span className="faint">{spent > 0 && left !== null ? "never" : "–"}</span>;
  if (nextRoomAt === allBackAt) return <RelativeTime time={allBackAt} />;
  return (
    <>
      some <RelativeTime time={nextRoomAt} />
      <p className="faint">
        all <RelativeTime time={allBackAt} />
      </p>
    </>
  );
}
