import { TriangleAlert } from "lucide-react";
import { carryOut } from "../api/actions.js";
import { api, type WriteInDoubt } from "../api/client.js";
import { Name } from "../text/text.js";
import { Value } from "../text/value.js";
import { DialogButton } from "../ui/dialog-button.js";
import { jsonIn, TextAreaField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { RelativeTime } from "../ui/time.js";
import { Card, ToolName } from "./card.js";

export function DoubtCard({ doubt, showsRun = false }: { readonly doubt: WriteInDoubt; readonly showsRun?: boolean }) {
  const { run, id: write, tool, sentAt } = doubt;
  const resolve = (done: boolean) => (form: FormData) =>
    carryOut(api.resolve(run, { write, done, result: jsonIn(form, "result") }));

  const askIfNotDone = (close: () => void) => (
    <FormDialog
      title="Settle it as not done?"
      confirm="Settle as not done"
      destructive
      onSubmit={resolve(false)}
      onClose={close}
    >
      <p>
        The run treats <Name>{tool}</Name> as failed, and may send it again. If it did happen, it could happen twice.
      </p>
    </FormDialog>
  );
  const askIfDone = (close: () => void) => (
    <FormDialog title="Settle it as done?" confirm="Settle as done" onSubmit={resolve(true)} onClose={close}>
      <p>
        The run goes on as if <Name>{tool}</Name> had succeeded.
      </p>
      <TextAreaField
        label="Its result, as JSON"
        name="result"
        className="mono"
        hint="Needed only if the workflow reads it."
      />
    </FormDialog>
  );

  return (
    <Card
      icon={TriangleAlert}
      tone="bad"
      title={<ToolName {...doubt} />}
      label="Call in doubt"
      of={showsRun && doubt}
      note={
        sentAt && (
          <>
            Sent <RelativeTime time={sentAt} />
          </>
        )
      }
      actions={
        <>
          <DialogButton dialog={askIfNotDone}>It did not happen</DialogButton>
          <DialogButton dialog={askIfDone}>It happened</DialogButton>
        </>
      }
    >
      <p>
        This write was sent, and no answer was recorded. Look in the system that it went to, then say what happened.
      </p>
      {doubt.reason && <p>{doubt.reason}</p>}
      <Value value={doubt.arguments} none="It has no arguments." />
    </Card>
  );
}
