import { useQueries, useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type CSSProperties, type KeyboardEvent, useLayoutEffect, useRef } from "react";
import { fatesQuery } from "../api/history.js";
import { eventPageQuery, pageOf, tailQuery } from "../api/queries.js";
import { Pending } from "../ui/placeholder.js";
import { EventRow, minionOf } from "./event-row.js";
import "./timeline.css";

const ROW_HEIGHT = 32;
const ROWS_PER_JUMP = 15;
const ROWS_OF_CONTEXT = 8;

interface Props {
  readonly run: string;
  readonly lastStep: number;
  readonly picked: number | undefined;
  /** Without a step, back to the present. */
  readonly onPick: (step?: number) => void;
}

/** A run's events. Only the rows in view are fetched and drawn, so its length does not matter. */
export function Timeline({ run, lastStep: lastStepRead, picked, onPick }: Props) {
  const { data: tail = [] } = useQuery(tailQuery(run));
  const { data: fates } = useQuery(fatesQuery(run));
  const lastStep = Math.max(lastStepRead, tail.at(-1)?.step ?? 0);
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const list = useVirtualizer({
    count: lastStep,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    initialOffset: Math.max((picked ?? lastStep) - ROWS_OF_CONTEXT, 0) * ROW_HEIGHT,
    overscan: 10,
  });
  const steps = list.getVirtualItems().map(({ index }) => index + 1);
  const pages = useQueries({ queries: [...new Set(steps.map(pageOf))].map((page) => eventPageQuery(run, page)) });
  const events = new Map([...pages.flatMap(({ data = [] }) => data), ...tail].map((event) => [event.step, event]));
  // Minions work side by side, so the rows of the picked one are marked, to read its transcript by.
  const pickedMinion = minionOf(events.get(picked ?? 0));
  const failed = pages.find(({ error, data }) => error && !data);

  useLayoutEffect(() => {
    if (picked === undefined) isAtEnd.current = true;
    else list.scrollToIndex(picked - 1);
  }, [list, picked]);

  useLayoutEffect(() => {
    if (picked === undefined && isAtEnd.current) scroller.current?.scrollTo({ top: lastStep * ROW_HEIGHT });
  }, [picked, lastStep]);

  const onKeyDown = (event: KeyboardEvent) => {
    const from = picked ?? lastStep + 1;
    const targets: Record<string, number> = {
      ArrowUp: from - 1,
      ArrowDown: from + 1,
      PageUp: from - ROWS_PER_JUMP,
      PageDown: from + ROWS_PER_JUMP,
      Home: 1,
      End: lastStep,
    };
    const target = targets[event.key];
    if (event.key === "Escape") onPick();
    if (target === undefined) return;
    event.preventDefault();
    onPick(Math.min(Math.max(target, 1), lastStep));
  };

  return (
    <>
      {failed && <Pending query={failed} what="these events" />}
      <div
        ref={scroller}
        className="timeline"
        role="listbox"
        aria-label="Steps"
        aria-activedescendant={picked && steps.includes(picked) ? `step-${picked}` : undefined}
        tabIndex={0}
        style={{ "--digits": String(lastStep).length } as CSSProperties}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isAtEnd.current = scrollHeight - scrollTop - clientHeight < ROW_HEIGHT;
        }}
      >
        <div style={{ height: lastStep * ROW_HEIGHT }}>
          {steps.map((step) => {
            const event = events.get(step);
            return (
              // biome-ignore lint/a11y: the list keeps the focus and takes the keys
              <div
                key={step}
                id={`step-${step}`}
                role="option"
                aria-selected={step === picked}
                data-related={pickedMinion !== undefined && minionOf(event) === pickedMinion}
                aria-posinset={step}
                aria-setsize={lastStep}
                style={{ top: (step - 1) * ROW_HEIGHT, height: ROW_HEIGHT }}
                onClick={() => onPick(step)}
              >
                <span className="step-number">{step}</span>
                {event && <EventRow event={event} fates={fates} />}
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
