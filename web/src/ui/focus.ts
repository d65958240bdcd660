const HOLDERS = "[tabindex='-1'], dialog";

/**
 * When the focused control is removed, hidden or disabled, moves the focus to the nearest card, dialog or page around
 * it. A browser would leave it on the body, and the next Tab could reach another card's buttons unannounced.
 */
export function keepFocus(): void {
  /** The focused element and the holders around it. In a dialog, those of the page's last focus follow. */
  let trail: HTMLElement[] = [];
  let pageTrail: HTMLElement[] = [];

  addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    const own = [target, ...holdersAround(target)];
    if (target.closest("dialog")) trail = [...own, ...pageTrail];
    else trail = pageTrail = own;
  });

  const recover = () => {
    const [last] = trail;
    if (!last || canHoldFocus(last) || (document.activeElement !== document.body && document.activeElement !== last))
      return;
    (trail.find(canHoldFocus) ?? document.querySelector("main"))?.focus({ preventScroll: true });
  };
  const attributeFilter = ["disabled", "hidden", "open", "data-closed"];
  new MutationObserver(recover).observe(document.body, { subtree: true, childList: true, attributeFilter });
}

function holdersAround(element: Element): HTMLElement[] {
  const holder = element.parentElement?.closest<HTMLElement>(HOLDERS);
  return holder ? [holder, ...holdersAround(holder)] : [];
}

function canHoldFocus(element: HTMLElement): boolean {
  const isShown = element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible";
  return isShown && !element.matches(":disabled");
}
