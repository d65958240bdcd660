import { useQuery } from "@tanstack/react-query";
import { Info } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { printable } from "../../../src/common/printable.js";
import { api } from "../api/client.js";
import { goalWorkflowsQuery } from "../api/queries.js";
import { addressOf } from "../run/address.js";
import { Text } from "../text/text.js";
import { filledIn, InputField, SelectField, TextAreaField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { Notice } from "../ui/notice.js";
import { Pending } from "../ui/placeholder.js";

export function GoalDialog({ onClose }: { readonly onClose: () => void }) {
  const [, navigate] = useLocation();
  const workflows = useQuery(goalWorkflowsQuery);
  const [index, setIndex] = useState(0);
  const chosen = workflows.data?.[index];

  const start = async (form: FormData) => {
    const [goal = "", run, model] = ["goal", "run", "model"].map((name) => filledIn(form, name));
    const { id } = await api.startGoal({ workflow: chosen?.name ?? "", goal, run, model });
    navigate(addressOf(id));
  };

  return (
    <FormDialog title="Start a goal" confirm="Start" disabled={!chosen} onSubmit={start} onClose={onClose}>
      <p>The daemon works the goal with the workflow's own models. No client is needed.</p>
      {!workflows.data && <Pending query={workflows} what="the workflows" />}
      {workflows.data?.length === 0 && (
        <Notice tone="neutral" icon={Info}>
          This daemon hosts no workflow. Stop it, and start it again with <code>pawl daemon start WORKFLOW</code>.
        </Notice>
      )}
      {chosen && (
        <>
          <SelectField
            label="Workflow"
            hint={chosen.description && <Text>{chosen.description}</Text>}
            onChange={({ target }) => setIndex(target.selectedIndex)}
          >
            {workflows.data?.map(({ name }) => (
              <option key={name}>{printable(name)}</option>
            ))}
          </SelectField>
          <TextAreaField label="Goal" name="goal" required />
          <InputField label="Name of the run" name="run" placeholder="Optional" />
          <InputField label="Model" name="model" placeholder="Optional" hint="Needed when the workflow has several." />
        </>
      )}
    </FormDialog>
  );
}
