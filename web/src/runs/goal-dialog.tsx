import { useQuery } from "@tanstack/react-query";
import { Info } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { PawlError } from "../../../src/common/errors.js";
import { printable } from "../../../src/common/printable.js";
import { runLabel } from "../../../src/operator/types.js";
import { api, type RunSummary } from "../api/client.js";
import { goalWorkflowsQuery } from "../api/queries.js";
import { runAddress } from "../shell/addresses.js";
import { Line, Text } from "../text/text.js";
import { StatusBadge } from "../ui/badge.js";
import { filledIn, InputField, SelectField, TextAreaField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { Notice } from "../ui/notice.js";
import { Pending } from "../ui/placeholder.js";

export function GoalDialog({ onClose }: { readonly onClose: () => void }) {
  const [, navigate] = useLocation();
  // A model may have been added to a file since the dialog was last open.
  const hosted = useQuery({ ...goalWorkflowsQuery, staleTime: 0 });
  const workflows = hosted.data?.filter(({ models }) => models.length > 0) ?? [];
  const [chosenName, choose] = useState<string>();
  const chosen = workflows.find(({ name }) => name === chosenName) ?? workflows[0];
  const [namesake, setNamesake] = useState<RunSummary>();

  const start = async (form: FormData) => {
    setNamesake(undefined);
    const [goal, name, model] = ["goal", "run", "model"].map((field) => filledIn(form, field));
    if (!goal) throw new PawlError("invalid_input", "The goal is blank.", { hint: "Say what should be done." });
    const run = await api.startGoal({ workflow: chosen?.name ?? "", goal, run: name?.trim(), model, onlyNew: true });
    if (run.started) return navigate(runAddress(run.id));
    setNamesake(run);
    throw new PawlError("refused", "Nothing was started, because a run of this name already exists.", {
      hint: "Choose another name, or open that run.",
    });
  };

  return (
    <FormDialog title="Start a goal" confirm="Start" disabled={!chosen} onSubmit={start} onClose={onClose}>
      <p>The daemon works the goal with the workflow's own models. No client is needed.</p>
      {!hosted.data && <Pending query={hosted} what="the workflows" />}
      {hosted.data && !chosen && <NoWorkflow hostsAny={hosted.data.length > 0} />}
      {chosen && (
        <>
          <SelectField
            label="Workflow"
            hint={chosen.description && <Text>{chosen.description}</Text>}
            value={chosen.name}
            onChange={({ target }) => choose(target.value)}
          >
            {optionsOf(workflows.map(({ name }) => name))}
          </SelectField>
          <TextAreaField label="Goal" name="goal" required />
          <SelectField key={chosen.name} label="Model" name="model">
            {optionsOf(chosen.models)}
          </SelectField>
          <InputField
            label="Name of the run"
            name="run"
            placeholder="Optional"
            hint={namesake && <Namesake run={namesake} />}
          />
        </>
      )}
    </FormDialog>
  );
}

function optionsOf(names: readonly string[]) {
  return names.map((name) => (
    <option key={name} value={name}>
      {printable(name)}
    </option>
  ));
}

function Namesake({ run }: { readonly run: RunSummary }) {
  return (
    <span className="row">
      <Link href={runAddress(run.id)}>
        Open the existing run <Line>{runLabel(run.id, run.name)}</Line>
      </Link>
      <StatusBadge status={run.status} />
    </span>
  );
}

function NoWorkflow({ hostsAny }: { readonly hostsAny: boolean }) {
  return (
    <Notice tone="neutral" icon={Info}>
      {hostsAny ? (
        <>
          No workflow that this daemon hosts has a model. Add one to a workflow's file, under <code>models</code>.
        </>
      ) : (
        <>
          This daemon hosts no workflow. Stop it, and start it again with <code>pawl daemon start WORKFLOW</code>.
        </>
      )}
    </Notice>
  );
}
