import { History } from "lucide-react";
import { useState } from "react";
import { carryOut } from "../api/actions.js";
import { api, type RollbackRequest } from "../api/client.js";
import { DialogButton } from "../ui/dialog-button.js";
import { InputField, SelectField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { RollbackPreview } from "./rollback-preview.js";
import { WaitNotice } from "./wait-notice.js";

type Writes = NonNullable<RollbackRequest["writes"]>;

const WRITES: Readonly<Record<Writes, { readonly label: string; readonly hint: string }>> = {
  refuse: { label: "Stop if there are any", hint: "Nothing changes if the run has written since that step." },
  undo: { label: "Undo them", hint: "Each write's undo call is sent, newest first." },
  force: { label: "Leave them done", hint: "The run forgets them, and may make them again." },
};

type RollingBack = {
  readonly run: string;
  readonly step: number | undefined;
  readonly lastStep: number;
  readonly isOver: boolean;
};

export function RollbackButton(props: RollingBack) {
  return (
    <DialogButton icon={History} dialog={(close) => <RollbackDialog {...props} onClose={close} />}>
      Roll back
    </DialogButton>
  );
}

function RollbackDialog({ run, step, lastStep, isOver, onClose }: RollingBack & { readonly onClose: () => void }) {
  const [to, setTo] = useState(step ?? 0);
  const [writes, setWrites] = useState<Writes>("refuse");
  const [wantsEnded, setWantsEnded] = useState(false);
  const mayStayEnded = isOver && writes === "undo";
  const stayEnded = mayStayEnded && wantsEnded;
  const rollBack = (form: FormData, closed: AbortSignal) =>
    carryOut(api.rollback(run, { to: Number(form.get("to")), writes, stayEnded }, closed));
  const revival = isOver ? "The run has ended, and this revives it. " : "";
  const effect = stayEnded
    ? "Its writes since that step are undone, and it stays ended."
    : `${revival}It gets the states and variables of that step again, and its approvals are void.`;
  return (
    <FormDialog title="Roll back this run?" confirm="Roll back run" destructive onSubmit={rollBack} onClose={onClose}>
      <p>{effect} Its history is kept.</p>
      <InputField
        label="To step"
        name="to"
        type="number"
        min={1}
        max={lastStep}
        defaultValue={step}
        onChange={({ target }) => setTo(target.validity.valid ? target.valueAsNumber : 0)}
        required
      />
      <SelectField
        label="Writes since then"
        hint={WRITES[writes].hint}
        onChange={({ target }) => setWrites(target.value as Writes)}
      >
        {Object.entries(WRITES).map(([value, { label }]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </SelectField>
      {mayStayEnded && (
        <SelectField
          label="Afterwards"
          value={wantsEnded ? "ended" : "revived"}
          onChange={({ target }) => setWantsEnded(target.value === "ended")}
        >
          <option value="revived">Revive the run</option>
          <option value="ended">Leave it ended</option>
        </SelectField>
      )}
      {to > 0 && <RollbackPreview {...{ run, to, writes, stayEnded }} />}
      <WaitNotice run={run} />
    </FormDialog>
  );
}
