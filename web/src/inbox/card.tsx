import { type LucideIcon, X } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link } from "wouter";
import { describeClosure, describeLostRace, toneOfClosure } from "../../../src/operator/describe/closure.js";
import { runLabel } from "../../../src/operator/types.js";
import { useIsApprover } from "../api/client.js";
import { runAddress } from "../shell/addresses.js";
import { Line, Name, Text } from "../text/text.js";
import { Badge, type Tone } from "../ui/badge.js";
import { IconButton } from "../ui/button.js";
import { ErrorText } from "../ui/notice.js";
import { type Entry, useClosure } from "./entries.js";
import { useSteadyHeight } from "./steady-height.js";
import "./inbox.css";

export interface CardProps<Kind extends Entry["kind"] = Entry["kind"]> {
  readonly entry: Entry<Kind>;
  /** On a run's page, a card says what it is in place of which run it is of. */
  readonly isInRun?: boolean;
  readonly onClear?: (item: string) => void;
}

interface StatusProps {
  readonly entry: Entry;
  readonly note: ReactNode;
  /** Why the reader's last action on this card failed. */
  readonly error?: Error | null;
  /** The action of theirs that was refused, such as "denial". */
  readonly refused?: string;
  /** What went wrong after an action of theirs that did apply. */
  readonly warning?: string;
}

interface Props extends CardProps, StatusProps {
  readonly icon: LucideIcon;
  readonly tone: Tone;
  readonly title: ReactNode;
  readonly label: string;
  readonly actions?: ReactNode;
  readonly children: ReactNode;
}

/** One thing that waits for a person, or did. Its buttons come after all that there is to read. */
export function Card({ icon: Icon, tone, title, label, isInRun, onClear, actions, children, ...status }: Props) {
  const { entry } = status;
  const { item, run, runName, workflow } = entry.data;
  const titleId = useId();
  const isApprover = useIsApprover();
  const ref = useSteadyHeight(entry, ".stack button");
  const runTitle = <Line>{runLabel(run, runName)}</Line>;
  return (
    <article
      ref={ref}
      className="card waiting"
      tabIndex={-1}
      data-tone={entry.isOpen ? tone : "neutral"}
      data-closed={!entry.isOpen}
      aria-labelledby={titleId}
    >
      <header>
        <Icon />
        <h3 id={titleId}>{title}</h3>
        {isInRun ? (
          <span className="while-open">
            <Badge tone={tone}>{label}</Badge>
          </span>
        ) : (
          <p className="faint one-line">
            <Line>{workflow}</Line> / {isApprover ? runTitle : <Link href={runAddress(run)}>{runTitle}</Link>}
          </p>
        )}
        {onClear && !entry.isOpen && <IconButton label="Clear this card" icon={X} onClick={() => onClear(item)} />}
      </header>
      <div className="stack">{children}</div>
      <footer>
        <div className="card-status" aria-live="polite">
          <Status {...status} />
        </div>
        {actions && <div className="row">{actions}</div>}
      </footer>
    </article>
  );
}

/** All that changes in a card is said in this one place, whose size is fixed. */
function Status({ entry: { data, isOpen }, note, error, refused, warning }: StatusProps) {
  const { data: closure, isPending } = useClosure(data.item, isOpen);
  if (!isOpen && closure) {
    const words = refused ? describeLostRace(closure, refused) : describeClosure(closure);
    const isTrouble = Boolean(refused ?? warning);
    return (
      <p data-tone={isTrouble ? "bad" : toneOfClosure(closure)} role={refused && "alert"}>
        <strong>
          <Text>{words}</Text>
        </strong>{" "}
        <Text>{warning ?? (closure.reason ? `“${closure.reason}”` : "")}</Text>
      </p>
    );
  }
  if (error) {
    return (
      <p data-tone="bad" role="alert">
        <ErrorText error={error} />
      </p>
    );
  }
  return <p className="faint">{isOpen || isPending ? note : "It does not wait for you at present."}</p>;
}

/** A tool, and the upstream tool that it reaches where that has another name. */
export function ToolName({ tool, use }: { readonly tool: string; readonly use: string | null }) {
  return (
    <>
      <Name>{tool}</Name>
      {use && use !== tool && (
        <code className="faint">
          {" → "}
          <Text>{use}</Text>
        </code>
      )}
    </>
  );
}
