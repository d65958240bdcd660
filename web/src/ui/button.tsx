import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import "./button.css";

interface Props extends ComponentProps<"button"> {
  readonly look?: "plain" | "primary" | "danger" | "quiet";
  readonly icon?: LucideIcon;
  /** Like `disabled`, but the button keeps the focus. */
  readonly unavailable?: boolean;
}

export function Button({ look = "plain", icon: Icon, unavailable, onClick, children, ...rest }: Props) {
  return (
    <button
      type="button"
      className="button"
      data-look={look}
      aria-disabled={unavailable || undefined}
      onClick={unavailable ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { readonly label: string; readonly icon: LucideIcon }) {
  return <Button look="quiet" className="button icon-button" aria-label={label} title={label} {...rest} />;
}
