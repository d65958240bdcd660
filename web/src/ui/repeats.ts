const DOUBLE_PRESS_MS = 400;
/** How far a finger strays between two taps that were meant for one place. */
const DOUBLE_TAP_PIXELS = 32;
const CONTROLS = "button, a, select, summary, [role='option']";

/** The latest click or Enter that was not the second of a pair. */
let first: { readonly control?: Element | null; readonly enteredAt?: number; hasActed?: boolean } = {};

/** Says that the latest click or Enter began an action, so that its double must do nothing. */
export function noteAction(): void {
  first.hasActed = true;
}

/**
 * Drops the second half of a double click, tap or Enter that would repeat an action, or land on whatever the first
 * half brought up. Other controls, such as one that zooms, can still be pressed in quick succession.
 */
export function dropRepeats(): void {
  const drop = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  // Not every browser counts taps in `detail`, as all do clicks.
  let lastPress: PointerEvent | undefined;
  let isSecondTap = false;
  const onPointer = (event: PointerEvent) => {
    isSecondTap = event.pointerType !== "mouse" && lastPress !== undefined && isDoubleTap(lastPress, event);
    lastPress = event;
  };
  const onMouse = (event: MouseEvent) => {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    // A click that a key or a script made has no count.
    if (event.detail === 0) return;
    if (event.detail === 1 && !isSecondTap) first = { control };
    else if (first.control && (first.hasActed || control !== first.control)) drop(event);
  };
  const onKey = (event: KeyboardEvent) => {
    const isQuick = event.repeat || event.timeStamp - (first.enteredAt ?? -Infinity) < DOUBLE_PRESS_MS;
    if (event.key !== "Enter") first = {};
    else if (first.hasActed && isQuick) drop(event);
    else first = { enteredAt: event.timeStamp };
  };
  addEventListener("pointerdown", onPointer, true);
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

function isDoubleTap(one: PointerEvent, next: PointerEvent): boolean {
  const distance = Math.hypot(next.clientX - one.clientX, next.clientY - one.clientY);
  return next.timeStamp - one.timeStamp < DOUBLE_PRESS_MS && distance < DOUBLE_TAP_PIXELS;
}
