import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { printable } from "../../../src/common/printable.js";
import { api } from "../api/client.js";
import { KEYS } from "../api/queries.js";
import { addressWith, FIRST_PAGE, useParameters } from "./parameters.js";
import "./filters.css";

// Each filter is the address's parameter of the same name, so a list can be bookmarked, and Back undoes a filter.

const TYPING_PAUSE_MS = 250;

interface FilterProps {
  readonly name: string;
  readonly label: string;
}

interface TextFilterProps extends FilterProps, Omit<ComponentProps<"input">, "name"> {
  /** For a value that means nothing until it is whole. It applies on Enter, or when the field is left. */
  readonly waits?: boolean;
}

export function TextFilter({ name, label, waits, ...input }: TextFilterProps) {
  const applied = useParameters()(name) ?? "";
  const [typed, setTyped] = useState(applied);
  // One spell of typing is one step for Back, however many pauses it has.
  const isRefining = useRef(false);
  const apply = () => {
    if (typed.trim() === applied) return;
    navigate(addressWith({ ...FIRST_PAGE, [name]: typed.trim() }), { replace: isRefining.current });
    isRefining.current = true;
  };
  const finish = () => {
    apply();
    isRefining.current = false;
  };

  const applyAfterPause = useEffectEvent(apply);
  useEffect(() => {
    const timer = waits ? undefined : setTimeout(applyAfterPause, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, waits]);

  const follow = useEffectEvent(() => {
    if (typed.trim() === applied) return;
    setTyped(applied);
    isRefining.current = false;
  });
  useEffect(() => follow(), [applied]);

  const field = (
    <input
      aria-label={label}
      placeholder={input.type === "search" ? label : "any"}
      autoComplete="off"
      spellCheck={false}
      maxLength={1000}
      value={typed}
      onChange={({ target }) => setTyped(target.value)}
      onKeyDown={({ key }) => key === "Enter" && finish()}
      onBlur={finish}
      {...input}
    />
  );
  if (input.type === "search") return field;
  // A filled field shows no placeholder, and a link may fill several.
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is `field`
    <label className="named-filter">
      <span>{label}</span>
      {field}
    </label>
  );
}

export function ChoiceFilter({ name, label, children }: FilterProps & { readonly children: ReactNode }) {
  return (
    <select
      aria-label={label}
      value={useParameters()(name) ?? ""}
      onChange={({ target }) => navigate(addressWith({ ...FIRST_PAGE, [name]: target.value }))}
    >
      {children}
    </select>
  );
}

export function WorkflowFilter() {
  const chosen = useParameters()("workflow");
  const { data: known = [] } = useQuery({ queryKey: [...KEYS.runs, "workflows"], queryFn: api.workflowNames });
  const names = chosen === undefined || known.includes(chosen) ? known : [...known, chosen];
  return (
    <ChoiceFilter name="workflow" label="Workflow">
      <option value="">All workflows</option>
      {names.map((name) => (
        <option key={name} value={name}>
          {printable(name)}
        </option>
      ))}
    </ChoiceFilter>
  );
}
