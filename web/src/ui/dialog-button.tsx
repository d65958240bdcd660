import {
  type ComponentProps,
  type Dispatch,
  Fragment,
  type ReactNode,
  type SetStateAction,
  useEffect,
  useId,
  useState,
} from "react";
import { Button } from "./button.js";
import { noteAction } from "./repeats.js";

type Dialog = (close: () => void) => ReactNode;
type Opened = { readonly opener: string; readonly dialog: Dialog } | undefined;

let setOpened: Dispatch<SetStateAction<Opened>> | undefined;

/**
 * A button that opens a dialog. The dialog outlives the button, so that what was typed is not lost when someone else
 * acts first. It then keeps the props that it last had.
 */
export function DialogButton({ dialog, ...button }: ComponentProps<typeof Button> & { readonly dialog: Dialog }) {
  const opener = useId();
  useEffect(() => setOpened?.((opened) => (opened?.opener === opener ? { opener, dialog } : opened)), [opener, dialog]);
  const open = () => {
    noteAction();
    setOpened?.({ opener, dialog });
  };
  return <Button aria-haspopup="dialog" onClick={open} {...button} />;
}

/** Where the dialog of a `DialogButton` is drawn. The page has one. */
export function DialogHost() {
  const [opened, set] = useState<Opened>();
  useEffect(() => {
    setOpened = set;
  }, []);
  if (!opened) return null;
  // A dialog reports its closing a moment late, by when another may be open.
  const close = () => set((current) => (current?.opener === opened.opener ? undefined : current));
  return <Fragment key={opened.opener}>{opened.dialog(close)}</Fragment>;
}
