const DOUBLE_ENTER_MS = 400;
const CONTROLS = "button, a, select, summary, [role='option']";

/** The latest click or Enter that was not the second of a pair. */
let first: { readonly control?: Element | null; readonly enteredAt?: number; hasActed?: boolean } = {};

/** Says that the latest click or Enter began an action, so that its double must do nothing. */
export function noteAction(): void {
  first.hasActed = true;
}

/**
 * Drops the second half of a double click or a double Enter that would repeat an action, or land on whatever the first
 * half brought up. Other controls, such as one that zooms, can still be pressed in quick succession.
 */
export function dropRepeats(): void {
  const drop = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onMouse = (event: MouseEvent) => {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    if (event.detail === 1) first = { control };
    else if (event.detail > 1 && first.control && (first.hasActed || control !== first.control)) drop(event);
  };
  const onKey = (event: KeyboardEvent) => {
    const isQuick = event.repeat || event.timeStamp - (first.enteredAt ?? -Infinity) < DOUBLE_ENTER_MS;
    if (event.key !== "Enter") first = {};
    else if (first.hasActed && isQuick) drop(event);
    else first = { enteredAt: event.timeStamp };
  };
  addEventListener("mousedown", onMouse, true);
  addEventListener("click", onMouse, true);
  addEventListener("keydown", onKey, true);
  // Text can also be pasted or dictated, and the Enter after that is meant.
  addEventListener(
    "input",
    () => {
      first = {};
    },
    true,
  );
}
