import { useQuery } from "@tanstack/react-query";
import { Ban, History, Play, Snowflake } from "lucide-react";
import { useState } from "react";
import { carryOut } from "../api/actions.js";
import { api, type RollbackRequest } from "../api/client.js";
import { statesQuery } from "../api/queries.js";
import { DialogButton } from "../ui/dialog-button.js";
import { filledIn, InputField, SelectField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { RollbackPreview } from "./rollback-preview.js";
import { WaitNotice } from "./wait-notice.js";

type OfRun = { readonly run: string };
type Closable = { readonly onClose: () => void };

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

export function StopButton({ run, action }: OfRun & { readonly action: keyof typeof STOPS }) {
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

/** `item` is the freeze or the handoff that the person has read. */
type Resuming = OfRun & { readonly item: string; readonly isFrozen: boolean };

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

function ResumeDialog({ run, item, isFrozen, onClose }: Resuming & Closable) {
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

type Writes = NonNullable<RollbackRequest["writes"]>;

const WRITES: Readonly<Record<Writes, { readonly label: string; readonly hint: string }>> = {
  refuse: { label: "Stop if there are any", hint: "Nothing changes if the run has written since that step." },
  undo: { label: "Undo them", hint: "Each write's undo call is sent, newest first." },
  force: { label: "Leave them done", hint: "The run forgets them, and may make them again." },
};

type RollingBack = OfRun & { readonly step: number | undefined; readonly lastStep: number; readonly isOver: boolean };

export function RollbackButton(props: RollingBack) {
  return (
    <DialogButton icon={History} dialog={(close) => <RollbackDialog {...props} onClose={close} />}>
      Roll back
    </DialogButton>
  );
}

function RollbackDialog({ run, step, lastStep, isOver, onClose }: RollingBack & Closable) {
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
