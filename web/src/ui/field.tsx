import { type ComponentProps, type ReactNode, useId } from "react";
import { PawlError } from "../../../src/common/errors.js";
import { type Json, parseJson } from "../../../src/common/json.js";
import "./field.css";

interface Props {
  readonly label: string;
  readonly hint?: ReactNode;
  readonly children: (control: { id: string; "aria-describedby": string | undefined }) => ReactNode;
}

function Field({ label, hint, children }: Props) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hintId })}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

type Labelled<Tag extends "input" | "textarea" | "select"> = ComponentProps<Tag> & Omit<Props, "children">;

export function InputField({ label, hint, ...rest }: Labelled<"input">) {
  return <Field {...{ label, hint }}>{(control) => <input autoComplete="off" {...control} {...rest} />}</Field>;
}

export function TextAreaField({ label, hint, ...rest }: Labelled<"textarea">) {
  return <Field {...{ label, hint }}>{(control) => <textarea rows={3} {...control} {...rest} />}</Field>;
}

export function SelectField({ label, hint, ...rest }: Labelled<"select">) {
  return <Field {...{ label, hint }}>{(control) => <select {...control} {...rest} />}</Field>;
}

/** A text field of a submitted form, or undefined when it was left blank. */
export function filledIn(form: FormData, name: string): string | undefined {
  const value = form.get(name);
  return typeof value === "string" && value.trim() ? value : undefined;
}

/** A field that holds JSON, or undefined when it was left blank. */
export function jsonIn(form: FormData, name: string): Json | undefined {
  const text = filledIn(form, name);
  const value = text === undefined ? undefined : parseJson(text);
  if (text === undefined || value !== undefined) return value;
  throw new PawlError("invalid_input", `The value of ${name} is not JSON.`, { hint: "Text needs double quotes." });
}
