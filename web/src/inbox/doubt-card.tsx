import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { PawlError } from "../../../src/common/errors.js";
import { carryOut } from "../api/actions.js";
import { api } from "../api/client.js";
import { CallArguments } from "../text/call-arguments.js";
import { Name, Text } from "../text/text.js";
import { DialogButton } from "../ui/dialog-button.js";
import { jsonIn, TextAreaField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { RelativeTime } from "../ui/time.js";
import { Card, type CardProps, ToolName } from "./card.js";

export function DoubtCard(props: CardProps<"doubt">) {
  const doubt = props.entry.data;
  const { run, id: write, tool, sentAt, reads } = doubt;
  const [warning, setWarning] = useState<string>();
  // Once someone else has settled it, the answer to give is who did.
  const needsResult = reads.length > 0 && props.entry.isOpen;
  const resolve = (done: boolean) => async (form: FormData) => {
    const result = jsonIn(form, "result");
    if (done && needsResult && result === undefined) {
      throw new PawlError("invalid_input", "The workflow needs the result of this call.", {
        hint: "Give it as the tool would have answered.",
      });
    }
    setWarning((await carryOut(api.resolve(run, { write, done, result }))).warning);
  };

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
        aria-required={needsResult}
        hint={
          <Text>
            {reads.length
              ? `The workflow reads ${reads.join(", ")}, so it can't go on without the result.`
              : "The workflow does not read it, so it may be left out."}
          </Text>
        }
      />
    </FormDialog>
  );

  return (
    <Card
      {...props}
      warning={warning}
      icon={TriangleAlert}
      tone="bad"
      title={<ToolName {...doubt} />}
      label="Call in doubt"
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
      {doubt.reason && (
        <p>
          <Text>{doubt.reason}</Text>
        </p>
      )}
      <CallArguments call={doubt} none="It has no arguments." />
    </Card>
  );
}
