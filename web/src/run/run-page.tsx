import { useQuery } from "@tanstack/react-query";
import { Maximize2, Minimize2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Redirect } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { formatCount } from "../../../src/common/counted.js";
import { runLabel } from "../../../src/operator/types.js";
import type { RunDetail } from "../api/client.js";
import { runQuery } from "../api/queries.js";
import { addressWith, useParameters } from "../filters/parameters.js";
import { RunSearch } from "../search/run-search.js";
import { runAddress } from "../shell/addresses.js";
import { useTitle } from "../shell/title.js";
import { Timeline } from "../timeline/timeline.js";
import { Button, IconButton } from "../ui/button.js";
import { ErrorBoundary } from "../ui/error-boundary.js";
import { Outdated, Pending } from "../ui/placeholder.js";
import { EventDetail } from "./event-detail.js";
import { Moment, useMoment } from "./moment.js";
import { MomentChart } from "./moment-chart.js";
import { RunHeader } from "./run-header.js";
import { RunNotices } from "./run-notices.js";
import "./run.css";

export function RunPage({ reference }: { readonly reference: string }) {
  const query = useQuery(runQuery(reference));
  const run = query.data;
  useTitle(run ? runLabel(run.id, run.name) : "Run");
  if (!run) return <Pending query={query} what="the run" />;
  // A name may come to mean a newer run, and events name a run by its id.
  if (run.id !== reference) return <Redirect to={runAddress(run.id) + location.search} replace />;
  return (
    <div className="run-page">
      <Outdated query={query} />
      <Run run={run} />
    </div>
  );
}

/** The step in the address. Without one, the page follows the run. */
function usePickedStep(lastStep: number) {
  const asked = Number(useParameters()("step"));
  const picked = Number.isInteger(asked) && asked >= 1 ? Math.min(asked, lastStep) : undefined;
  const pick = (step?: number) => navigate(addressWith({ step }), { replace: true, state: history.state });
  return [picked, pick] as const;
}

function Run({ run }: { readonly run: RunDetail }) {
  const [picked, pick] = usePickedStep(run.step);
  const [isChartWide, setChartWide] = useState(false);
  const moment = useMoment(run.id, picked);
  const when = picked === undefined ? "Now" : `At step ${formatCount(picked)}`;
  const widen = (
    <IconButton
      label="Widen the chart"
      icon={isChartWide ? Minimize2 : Maximize2}
      aria-pressed={isChartWide}
      onClick={() => setChartWide(!isChartWide)}
    />
  );

  return (
    <>
      <RunHeader run={run} step={picked} />
      <RunNotices run={run} />
      <div className="panels" data-wide-chart={isChartWide}>
        <Panel name="chart" title="States" aside={widen}>
          <MomentChart run={run} moment={moment} />
        </Panel>
        <Panel name="timeline" title="Timeline" aside={<StepField lastStep={run.step} onPick={pick} />}>
          <RunSearch run={run.id} picked={picked} onPick={pick} />
          <Timeline run={run.id} lastStep={run.step} picked={picked} onPick={pick} />
        </Panel>
        <Panel name="step" title={when} aside={picked && <Button onClick={() => pick()}>Back to now</Button>}>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
          <div className="inspector" tabIndex={0}>
            {picked && <EventDetail key={picked} run={run.id} step={picked} />}
            <Moment run={run} moment={moment} />
          </div>
        </Panel>
      </div>
    </>
  );
}

interface PanelProps {
  readonly name: string;
  readonly title: string;
  readonly aside: ReactNode;
  readonly children: ReactNode;
}

function Panel({ name, title, aside, children }: PanelProps) {
  return (
    <section className="card panel" style={{ gridArea: name }} aria-label={title}>
      <header className="card-header">
        <h2>{title}</h2>
        {aside}
      </header>
      <ErrorBoundary what={`the ${name}`}>{children}</ErrorBoundary>
    </section>
  );
}

function StepField({ lastStep, onPick }: { readonly lastStep: number; readonly onPick: (step: number) => void }) {
  return (
    <form className="step-field faint" action={(form) => onPick(Number(form.get("step")))}>
      <input
        name="step"
        type="number"
        min={1}
        max={lastStep}
        required
        aria-label="Go to step"
        placeholder="Go to step"
      />
      of {formatCount(lastStep)}
    </form>
  );
}
