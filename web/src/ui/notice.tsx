import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { PawlError } from "../../../src/common/errors.js";
import { Name, Text } from "../text/text.js";
import type { Tone } from "./badge.js";
import "./notice.css";

interface Props {
  readonly tone: Tone;
  readonly icon: LucideIcon;
  readonly role?: "alert" | "status";
  readonly children: ReactNode;
}

export function Notice({ tone, icon: Icon, role, children }: Props) {
  return (
    <div className="notice" data-tone={tone} role={role}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { readonly error: Error }) {
  return (
    <Notice tone="bad" icon={CircleAlert} role="alert">
      <ErrorText error={error} />
    </Notice>
  );
}

export function ErrorText({ error }: { readonly error: Error }) {
  const hint = error instanceof PawlError ? (error.formHint ?? error.hint) : undefined;
  // A hint puts commands in backticks.
  const parts = (hint ?? "").split("`").map((part, index) => ({ part, key: index, isCommand: index % 2 === 1 }));
  return (
    <>
      <Text>{error.message}</Text>
      {hint && <br />}
      {parts.map(({ part, key, isCommand }) =>
        isCommand ? <Name key={key}>{part}</Name> : <Text key={key}>{part}</Text>,
      )}
    </>
  );
}
