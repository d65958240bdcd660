import { isJsonObject, type Json, type JsonObject } from "../../../src/common/json.js";
import { printable } from "../../../src/common/printable.js";
import { carryOut } from "../api/actions.js";
import { api, type OperatorTool } from "../api/client.js";
import { Name, Text } from "../text/text.js";
import { DialogButton } from "../ui/dialog-button.js";
import { filledIn, InputField, jsonIn, SelectField, TextAreaField } from "../ui/field.js";
import { FormDialog } from "../ui/form-dialog.js";
import { WaitNotice } from "./wait-notice.js";

interface Argument {
  readonly name: string;
  readonly schema: JsonObject;
  readonly required: boolean;
}

interface Props {
  readonly run: string;
  /** The handoff that the tools are called in, if any. */
  readonly item?: string;
  readonly tools: readonly OperatorTool[];
}

/** A button for each `by: operator` tool on offer, which asks for its arguments. */
export function OperatorToolButtons({ run, item, tools }: Props) {
  return tools.map(({ name, description, inputSchema }) => {
    const wanted = argumentsOf(inputSchema);
    const act = (form: FormData, closed: AbortSignal) =>
      carryOut(api.act(run, name, valuesIn(form, wanted), closed, item));
    const dialog = (close: () => void) => (
      <FormDialog title={<Text>{name}</Text>} confirm="Call the tool" onSubmit={act} onClose={close}>
        <p>
          <Text>{description || "The workflow keeps this tool for an operator."}</Text>
        </p>
        {wanted.map((argument) => (
          <ArgumentField key={argument.name} {...argument} />
        ))}
        <WaitNotice run={run} />
      </FormDialog>
    );
    return (
      <DialogButton key={name} dialog={dialog}>
        <Name>{name}</Name>
      </DialogButton>
    );
  });
}

function argumentsOf({ properties, required }: JsonObject): Argument[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([name, schema]) => ({
    name,
    schema: isJsonObject(schema) ? schema : {},
    required: Array.isArray(required) && required.includes(name),
  }));
}

function choicesOf(schema: JsonObject): Json[] | undefined {
  if (Array.isArray(schema.enum)) return schema.enum;
  return schema.type === "boolean" ? [true, false] : undefined;
}

const isText = (schema: JsonObject) => schema.type === "string" && !choicesOf(schema);

/** Every field but a text holds JSON. The gate checks the values against the schema. */
function valuesIn(form: FormData, wanted: readonly Argument[]): JsonObject {
  return Object.fromEntries(
    wanted.flatMap(({ name, schema }) => {
      const value = isText(schema) ? filledIn(form, name) : jsonIn(form, name);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

function ArgumentField({ name, schema, required }: Argument) {
  const hint = typeof schema.description === "string" && <Text>{schema.description}</Text>;
  const field = { name, required, hint, label: printable(required ? name : `${name} (optional)`) };
  const choices = choicesOf(schema);
  if (isText(schema)) return <TextAreaField {...field} rows={2} />;
  if (schema.type === "number" || schema.type === "integer") return <InputField {...field} inputMode="decimal" />;
  if (!choices) return <TextAreaField {...field} className="mono" placeholder="JSON" />;
  return (
    <SelectField {...field}>
      <option value="">Choose</option>
      {choices.map((choice) => {
        const json = JSON.stringify(choice);
        return (
          <option key={json} value={json}>
            {printable(typeof choice === "string" ? choice : json)}
          </option>
        );
      })}
    </SelectField>
  );
}
