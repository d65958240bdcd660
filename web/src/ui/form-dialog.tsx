import { type ReactNode, useEffect, useId, useRef } from "react";
import { useAction } from "./action.js";
import { Button } from "./button.js";
import { ErrorNotice } from "./notice.js";
import "./form-dialog.css";

interface Props {
  readonly title: ReactNode;
  /** The name of the button that goes ahead. */
  readonly confirm: string;
  readonly destructive?: boolean;
  readonly disabled?: boolean;
  /** `closed` tells an action that still waits that the dialog has gone. */
  readonly onSubmit: (form: FormData, closed: AbortSignal) => Promise<unknown>;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

/** Asks before an action. It closes when the action succeeds, and keeps what was typed when it fails. */
export function FormDialog({ title, confirm, destructive, disabled, onSubmit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const close = () => dialog.current?.close();
  const submission = useRef<AbortController>(undefined);
  const { start, error, isPending, isSuccess } = useAction(async (form: FormData) => {
    submission.current = new AbortController();
    await onSubmit(form, submission.current.signal);
    close();
  });
  const closed = () => {
    submission.current?.abort();
    onClose();
  };
  useEffect(() => dialog.current?.showModal(), []);

  return (
    <dialog ref={dialog} className="dialog" aria-labelledby={titleId} onClose={closed}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          start(new FormData(event.currentTarget));
        }}
      >
        <div className="stack">
          <h2 id={titleId}>{title}</h2>
          {children}
        </div>
        <footer className="row">
          <Button onClick={close}>Go back</Button>
          <Button
            type="submit"
            look={destructive ? "danger" : "primary"}
            disabled={disabled}
            unavailable={isPending || isSuccess}
          >
            {confirm}
          </Button>
          {error && <ErrorNotice error={error} />}
        </footer>
      </form>
    </dialog>
  );
}
