import { Ban, Snowflake } from "lucide-react";
import { carryOut } from "../api/actions.js";
import { api } from "../api/client.js";
import { DialogButton } from "../ui/dialog-button.js";
import { filledIn, InputField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";

const STOPS = {
  freeze: {
    verb: "Freeze",
    icon: Snowflake,
    effect: "The agent is offered no tools, and nothing more is sent, until you resume it.",
  },
  cancel: {
    verb: "Cancel",
    icon: Ban,
    effect: "The run ends, and the agent loses its tools. Writes that it has made stay made.",
  },
};

export function StopButton({ run, action }: { readonly run: string; readonly action: keyof typeof STOPS }) {
  const { verb, icon, effect } = STOPS[action];
  const stop = (form: FormData) => carryOut(api[action](run, filledIn(form, "reason")));
  const dialog = (close: () => void) => (
    <FormDialog
      title={`${verb} this run?`}
      confirm={`${verb} run`}
      destructive={action === "cancel"}
      onSubmit={stop}
      onClose={close}
    >
      <p>{effect}</p>
      <InputField label="Reason" name="reason" placeholder="Optional" />
    </FormDialog>
  );
  return (
    <DialogButton icon={icon} dialog={dialog}>
      {verb}
    </DialogButton>
  );
}
