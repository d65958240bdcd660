import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { counted } from "../../../src/common/counted.js";
import { addressWith, useParameters } from "../filters/parameters.js";
import { searchAddress } from "../shell/addresses.js";
import { Name } from "../text/text.js";
import { Outdated, Pending } from "../ui/placeholder.js";
import { Count, More, Section, useRowLimit } from "./parts.js";
import { refusalsQuery } from "./queries.js";

const PERIODS = new Map([
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
]);

export function Refusals({ workflow }: { readonly workflow: string }) {
  const parameter = useParameters();
  const since = [...PERIODS.keys()].find((period) => period === parameter("since"));
  const [limit, showMore] = useRowLimit();
  const query = useQuery(refusalsQuery(workflow, since));
  const counts = query.data ?? [];
  const period = (
    <select
      aria-label="Period"
      value={since ?? ""}
      onChange={({ target }) => navigate(addressWith({ since: target.value }), { replace: true })}
    >
      <option value="">All time</option>
      {[...PERIODS].map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
  return (
    <Section title="Refusals" aside={period}>
      <Outdated query={query} />
      {!query.data && <Pending query={query} what="the refusals" />}
      {query.data?.length === 0 && <p className="note">No rule has refused a call{since && " in this period"}.</p>}
      {counts.length > 0 && (
        <table className="figures" aria-busy={query.isPlaceholderData}>
          <thead>
            <tr>
              <th>Rule</th>
              <th className="figure">Refused</th>
              <th className="figure" title="By a rule that is only observed">
                Would refuse
              </th>
            </tr>
          </thead>
          <tbody>
            {counts.slice(0, limit).map(({ rule, refused, observed }) => (
              <tr key={rule}>
                <th scope="row">
                  {rule === null ? (
                    <span className="faint">Not recorded by an earlier release</span>
                  ) : (
                    <Link href={searchAddress({ workflow, rule, ...(since && { since }) })}>
                      <Name>{rule}</Name>
                    </Link>
                  )}
                </th>
                <Count>{refused}</Count>
                <Count>{observed}</Count>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {counts.length > limit && (
        <More what="rules" onClick={showMore}>{`Showing ${limit} of ${counted(counts.length, "rule")}.`}</More>
      )}
    </Section>
  );
}
