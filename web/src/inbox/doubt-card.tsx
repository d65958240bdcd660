import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { carryOut } from "../api/actions.js";
import { api, type ResolveRequest } from "../api/client.js";
import { CallArguments } from "../text/call-arguments.js";
import { Name, Text } from "../text/text.js";
import { DialogButton } from "../ui/dialog-button.js";
import { FormDialog } from "../ui/form-dialog.js";
import { RelativeTime } from "../ui/time.js";
import { Card, type CardProps, ToolName } from "./card.js";
import { DoneDialog } from "./done-dialog.js";

export function DoubtCard(props: CardProps<"doubt">) {
  const doubt = props.entry.data;
  const { run, id: write, tool, sentAt } = doubt;
  const [warning, setWarning] = useState<string>();
  const settle = async (request: ResolveRequest) =>
    setWarning((await carryOut(api.resolve(run, { ...request, write }))).warning);

  const askIfNotDone = (close: () => void) => (
    <FormDialog
      title="Settle it as not done?"
      confirm="Settle as not done"
      destructive
      onSubmit={() => settle({ done: false })}
      onClose={close}
    >
      <p>
        The run treats <Name>{tool}</Name> as failed, and may send it again. If it did happen, it could happen twice.
      </p>
    </FormDialog>
  );
  const askIfDone = (close: () => void) => <DoneDialog entry={props.entry} onSettle={settle} onClose={close} />;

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
