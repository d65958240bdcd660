import type { LucideIcon } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link } from "wouter";
import { type OfRun, useIsApprover } from "../api/client.js";
import { addressOf, labelOf } from "../run/address.js";
import { Line, Name, Text } from "../text/text.js";
import { Badge, type Tone } from "../ui/badge.js";
import "./inbox.css";

interface Props {
  readonly icon: LucideIcon;
  readonly tone: Tone;
  readonly title: ReactNode;
  /** What the card is, where no heading above it says so. */
  readonly label?: string;
  /** The run to link to, unless the card is on that run's page. */
  readonly of: OfRun | false;
  readonly note?: ReactNode;
  readonly actions: ReactNode;
  readonly children: ReactNode;
}

/** One thing that waits for a person. Its buttons come after all that there is to read. */
export function Card({ icon: Icon, tone, title, label, of, note, actions, children }: Props) {
  const titleId = useId();
  const isApprover = useIsApprover();
  const run = of && <Line>{labelOf(of.run, of.runName)}</Line>;
  return (
    <article className="card waiting" data-tone={tone} aria-labelledby={titleId}>
      <header>
        <Icon />
        <h3 id={titleId}>{title}</h3>
        {!of && <Badge tone={tone}>{label}</Badge>}
        {of && (
          <p className="faint one-line">
            <Line>{of.workflow}</Line> / {isApprover ? run : <Link href={addressOf(of.run)}>{run}</Link>}
          </p>
        )}
      </header>
      <div className="stack">{children}</div>
      <footer>
        <p className="faint">{note}</p>
        <div className="row">{actions}</div>
      </footer>
    </article>
  );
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
