import { ArrowDown, CircleAlert, Hourglass } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import type { RunDetail } from "../api/client.js";
import { type Entry, useEntries } from "../inbox/entries.js";
import { EntryCard } from "../inbox/entry-card.js";
import { LongText } from "../text/long-text.js";
import { Button } from "../ui/button.js";
import { Notice } from "../ui/notice.js";
import { ModelWaitNotice } from "./model-waits.js";
import "./run-notices.css";

/**
 * What holds the run up, with the means to settle it. It stands above the panels, and would push them about. So while
 * the pointer is on them, a new card goes to the end of the page, and a failure waits to be shown.
 */
export function RunNotices({ run }: { readonly run: RunDetail }) {
  const { approvals, doubts, handoffs, freeze } = run;
  const inbox = useMemo(
    () => ({ approvals, doubts, handoffs, frozen: freeze ? [freeze] : [] }),
    [approvals, doubts, handoffs, freeze],
  );
  const { entries, clear } = useEntries(inbox);
  const isPointerBelow = useIsPointerOn(".panels, .late-cards");

  const [isLate] = useState(() => new Map<string, boolean>());
  for (const { data } of entries) if (!isLate.has(data.item)) isLate.set(data.item, isPointerBelow);
  const late = entries.filter(({ data }) => isLate.get(data.item));
  const [noticed, setNoticed] = useState(run);
  if (!isPointerBelow && noticed !== run) setNoticed(run);

  const cardOf = (entry: Entry) => <EntryCard key={entry.data.item} entry={entry} isInRun onClear={clear} />;
  const main = document.getElementById("main");
  return (
    <>
      {entries.filter(({ data }) => !isLate.get(data.item)).map(cardOf)}
      {noticed.status === "failed" && noticed.error && (
        <Notice tone="bad" icon={CircleAlert}>
          <strong>Failed.</strong> <LongText text={noticed.error.message} name="error" />
        </Notice>
      )}
      <div className="passing-notices stack">
        <ModelWaitNotice waits={run.modelWaits} />
        {run.workDue && (
          <Notice tone="neutral" icon={Hourglass}>
            Steps are due. They are taken by the next process that has this workflow's tools.
          </Notice>
        )}
      </div>
      {main &&
        late.length > 0 &&
        createPortal(
          <LateCards waiting={late.filter(({ isOpen }) => isOpen).length}>{late.map(cardOf)}</LateCards>,
          main,
        )}
    </>
  );
}

/** They may be out of sight, so a button at the foot of the window leads to them. */
function LateCards({ waiting, children }: { readonly waiting: number; readonly children: ReactNode }) {
  const cards = useRef<HTMLDivElement>(null);
  const goThere = () => cards.current?.querySelector<HTMLElement>("article[data-closed='false']")?.focus();
  return (
    <>
      <div className="late-hint">
        {waiting > 0 && (
          <Button look="primary" icon={ArrowDown} onClick={goThere}>
            {waiting} waiting below
          </Button>
        )}
      </div>
      <div ref={cards} className="late-cards stack">
        {children}
      </div>
    </>
  );
}

function useIsPointerOn(selector: string): boolean {
  const [isOn, setOn] = useState(false);
  useEffect(() => {
    const onOver = ({ target }: Event) => setOn(target instanceof Element && target.closest(selector) !== null);
    const onLeave = ({ pointerType }: PointerEvent) => pointerType === "mouse" && setOn(false);
    const listening = new AbortController();
    addEventListener("pointerover", onOver, listening);
    document.documentElement.addEventListener("pointerleave", onLeave, listening);
    return () => listening.abort();
  }, [selector]);
  return isOn;
}
