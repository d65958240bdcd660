import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { carryOut } from "../api/actions.js";
import { api } from "../api/client.js";
import { statesQuery } from "../api/queries.js";
import { DialogButton } from "../ui/dialog-button.js";
import { filledIn, SelectField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";

/** `item` is the freeze or the handoff that the person has read, if there is one. */
type Resuming = { readonly run: string; readonly item?: string; readonly isFrozen: boolean };

/** A run that is not frozen can only be resumed in another state. */
export function ResumeButton(props: Resuming) {
  return (
    <DialogButton
      icon={Play}
      look={props.isFrozen ? "primary" : "plain"}
      dialog={(close) => <ResumeDialog {...props} onClose={close} />}
    >
      Resume
    </DialogButton>
  );
}

function ResumeDialog({ run, item, isFrozen, onClose }: Resuming & { readonly onClose: () => void }) {
  const states = useQuery(statesQuery(run)).data ?? [];
  const resume = (form: FormData) => carryOut(api.resume(run, filledIn(form, "to"), item));
  return (
    <FormDialog title="Resume this run?" confirm="Resume run" onSubmit={resume} onClose={onClose}>
      <p>The agent gets its tools back.</p>
      <SelectField
        label="State"
        name="to"
        required={!isFrozen}
        hint="A move to another state passes over the guards on the way."
      >
        <option value="">{isFrozen ? "Where it is" : "Choose a state"}</option>
        {states.map((state) => (
          <option key={state} value={state}>
            {state}
          </option>
        ))}
      </SelectField>
    </FormDialog>
  );
}
