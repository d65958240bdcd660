import { Link } from "wouter";
import { LOCAL } from "../../../src/common/identity.js";
import { hasEnded, runLabel } from "../../../src/operator/types.js";
import type { RunDetail } from "../api/client.js";
import { runsAddress } from "../shell/addresses.js";
import { Line, Name } from "../text/text.js";
import { ValueTools } from "../text/value-tools.js";
import { StatusBadge } from "../ui/badge.js";
import { RelativeTime } from "../ui/time.js";
import { OperatorToolButtons } from "./operator-tools.js";
import { ResumeButton } from "./resume-button.js";
import { RollbackButton } from "./rollback-button.js";
import { StopButton } from "./stop-button.js";
import "./run-header.css";

export function RunHeader({ run, step }: { readonly run: RunDetail; readonly step: number | undefined }) {
  const { id, name, workflow, status, goal, createdAt, caller, operatorTools, freeze } = run;
  const isOver = hasEnded(status);

  return (
    <header className="run-header">
      <div>
        <div className="page-title">
          <h1 className="one-line">
            <Line>{runLabel(id, name)}</Line>
          </h1>
          <StatusBadge status={status} />
        </div>
        <ul className="run-facts faint">
          <li>
            <Link href={runsAddress({ workflow })}>
              <Line>{workflow}</Line>
            </Link>
          </li>
          <li>
            Started <RelativeTime time={createdAt} />
            {caller.id !== LOCAL.id && (
              <>
                {" "}
                by <Line>{caller.name ?? caller.id}</Line>
              </>
            )}
          </li>
          {run.marks.length > 0 && (
            <li>
              Marked <Name>{run.marks.join(", ")}</Name>
            </li>
          )}
          <li className="run-id">
            <Name>{id}</Name>
          </li>
        </ul>
      </div>
      <div className="run-controls">
        {!isOver && !freeze && <StopButton run={id} action="freeze" />}
        {/* The key keeps an open dialog with the freeze that it was opened for. */}
        {freeze && <ResumeButton key={freeze.item} item={freeze.item} run={id} isFrozen />}
        <RollbackButton run={id} step={step} lastStep={run.step} isOver={isOver} />
        {!isOver && <StopButton run={id} action="cancel" />}
        {/* A handoff's card has them. */}
        {run.handoffs.length === 0 && <OperatorToolButtons run={id} tools={operatorTools} />}
      </div>
      {goal && (
        <div className="run-goal">
          <p className="one-line">
            <span className="faint">Goal</span> <Line>{goal}</Line>
          </p>
          <ValueTools name="goal" value={goal} />
        </div>
      )}
    </header>
  );
}
