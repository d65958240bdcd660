import { useQuery } from "@tanstack/react-query";
import { FileClock } from "lucide-react";
import type { RunDetail } from "../api/client.js";
import { diagramQuery } from "../api/history.js";
import { Chart } from "../chart/chart.js";
import { Pending } from "../ui/placeholder.js";
import type { MomentState } from "./moment.js";

/** The chart of the file as it was at that moment, with the states of that moment lit. */
export function MomentChart({ run, moment }: { readonly run: RunDetail; readonly moment: MomentState }) {
  const { query, now, picked } = moment;
  const shown = query.data;
  const diagram = useQuery(
    diagramQuery(run.id, shown && { digest: shown.digest, step: picked === undefined ? "now" : shown.step }),
  );
  if (!diagram.data) return <Pending query={diagram} what="the chart" />;
  const state = shown?.state ?? (picked === undefined ? run.state : []);
  return (
    <>
      {shown && now && shown.digest !== now.fileDigest && (
        <p className="chart-note" data-tone="warn">
          <FileClock />
          The workflow file has changed since. This is the chart as it was then.
        </p>
      )}
      <Chart diagram={diagram.data} state={diagram.isPlaceholderData ? [] : state} />
    </>
  );
}
