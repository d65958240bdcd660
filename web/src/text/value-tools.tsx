import { useMutation } from "@tanstack/react-query";
import { Check, CircleAlert, Copy, Download, Maximize2, X } from "lucide-react";
import { useEffect, useId, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { counted } from "../../../src/common/counted.js";
import type { Json } from "../../../src/common/json.js";
import { printable } from "../../../src/common/printable.js";
import { IconButton } from "../ui/button.js";
import { copy, download } from "./export.js";
import { Reader } from "./reader.js";
import { Line } from "./text.js";
import "../ui/form-dialog.css";

const LONGEST_LABEL = 60;
const OUTCOME_SHOWN_MS = 3000;
const COPYING = {
  idle: { icon: Copy, said: "" },
  pending: { icon: Copy, said: "" },
  success: { icon: Check, said: "Copied" },
  error: { icon: CircleAlert, said: "The browser refused to copy. Download it instead." },
};

interface Props {
  readonly name: string;
  readonly value: Json;
}

const labelOf = (name: string) => printable(name.slice(0, LONGEST_LABEL));

/** The buttons that read a value at full size, copy it and download it. */
export function ValueTools({ name, value }: Props) {
  // The value as it was opened, so that a run that goes on does not change it under the reader.
  const [opened, setOpened] = useState<{ value: Json }>();
  return (
    <span className="value-tools">
      <ExportButtons name={name} value={value} />
      <IconButton
        label={`Read ${labelOf(name)} at full size`}
        icon={Maximize2}
        aria-haspopup="dialog"
        onClick={() => setOpened({ value })}
      />
      {opened &&
        createPortal(<FullSize name={name} value={opened.value} onClose={() => setOpened(undefined)} />, document.body)}
    </span>
  );
}

function ExportButtons({ name, value }: Props) {
  const { mutate, status, reset } = useMutation({ mutationFn: () => copy(value) });
  useEffect(() => {
    const timer = status === "success" ? setTimeout(reset, OUTCOME_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [status, reset]);
  const { icon, said } = COPYING[status];
  return (
    <>
      <span className={status === "error" ? "copy-failure" : "spoken"} aria-live="polite">
        {said}
      </span>
      <IconButton label={`Copy ${labelOf(name)}`} icon={icon} onClick={() => mutate()} />
      <IconButton label={`Download ${labelOf(name)}`} icon={Download} onClick={() => download(name, value)} />
    </>
  );
}

function FullSize({ name, value, onClose }: Props & { readonly onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const text = useMemo(() => (typeof value === "string" ? value : JSON.stringify(value, null, 2)), [value]);
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>(".reader")?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      className="dialog full-size"
      aria-labelledby={titleId}
      onClose={(event) => {
        // React would hand the event on to a dialog that the value is shown in, and close that too.
        event.stopPropagation();
        onClose();
      }}
    >
      <header>
        <div>
          <h2 id={titleId} className="one-line">
            <Line>{name}</Line>
          </h2>
          <p>{counted(text.length, "character")}</p>
        </div>
        <ExportButtons name={name} value={value} />
        <IconButton label="Close" icon={X} onClick={() => dialog.current?.close()} />
      </header>
      <Reader text={text} />
    </dialog>
  );
}
