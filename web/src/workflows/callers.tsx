import { Link } from "wouter";
import { counted, formatCount } from "../../../src/common/counted.js";
import { printable } from "../../../src/common/printable.js";
import type { WorkflowOverview } from "../api/client.js";
import { runsAddress, searchAddress } from "../shell/addresses.js";
import { Line, Name } from "../text/text.js";
import { Count, More, Section } from "./parts.js";

export function Callers({ overview, onMore }: { readonly overview: WorkflowOverview; readonly onMore: () => void }) {
  const { name: workflow, callers, callerCount } = overview;
  return (
    <Section title="Callers">
      {callers.length === 0 ? (
        <p className="note">Nobody has a run here yet.</p>
      ) : (
        <table className="figures">
          <thead>
            <tr>
              <th>Caller</th>
              <th className="figure">Open runs</th>
              <th className="figure">Ended</th>
              <th>
                <span className="spoken">Calls</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {callers.map(({ id, name, open, ended }) => (
              <tr key={id}>
                <th scope="row">
                  <Link href={runsAddress({ workflow, caller: id })}>
                    <Line>{name ?? id}</Line>
                  </Link>{" "}
                  <span className="faint">{name !== null && name !== id && <Name>{id}</Name>}</span>
                </th>
                <Count>{open}</Count>
                <Count>{ended}</Count>
                <td className="figure">
                  <Link href={searchAddress({ workflow, caller: id })} aria-label={`Calls of ${printable(name ?? id)}`}>
                    Calls
                  </Link>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {callerCount > callers.length && (
        <More what="callers" onClick={onMore}>
          {`Showing the ${formatCount(callers.length)} with the most runs, of ${counted(callerCount, "caller")}.`}
        </More>
      )}
    </Section>
  );
}
