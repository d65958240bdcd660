import { useState } from "react";
import { PawlError } from "../../../src/common/errors.js";
import type { ResolveRequest } from "../api/client.js";
import { Name, Text } from "../text/text.js";
import { jsonIn, SelectField, TextAreaField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import type { Entry } from "./entries.js";

interface Props {
  readonly entry: Entry<"doubt">;
  readonly onSettle: (request: ResolveRequest) => Promise<void>;
  readonly onClose: () => void;
}

/** Settles a write in doubt as done. A result that would freeze the run is taken only if the operator insists. */
export function DoneDialog({ entry: { data, isOpen }, onSettle, onClose }: Props) {
  const { tool, reads } = data;
  const [wasUnusable, setWasUnusable] = useState(false);
  // Once someone else has settled it, the answer to give is who did.
  const needsResult = reads.length > 0 && isOpen;

  const submit = async (form: FormData) => {
    const result = jsonIn(form, "result");
    if (needsResult && result === undefined) {
      throw new PawlError("invalid_input", "The workflow needs the result of this call.", {
        hint: "Give it as the tool would have answered.",
      });
    }
    try {
      await onSettle({ done: true, result, checkResult: form.get("unusable") !== "settle" });
    } catch (error) {
      if (error instanceof PawlError && error.code === "invalid_input") setWasUnusable(true);
      throw error;
    }
  };

  return (
    <FormDialog title="Settle it as done?" confirm="Settle as done" onSubmit={submit} onClose={onClose}>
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
      {wasUnusable && (
        <SelectField label="If the workflow can't use it" name="unusable">
          <option value="refuse">Settle nothing</option>
          <option value="settle">Settle it, though the run may freeze</option>
        </SelectField>
      )}
    </FormDialog>
  );
}
