// A browser restores the scroll position at once, before a view has loaded what gives it its height. So it is done here.

const LONGEST_WAIT_FOR_CONTENT_MS = 10_000;

/** Begins each view at its top, and has Back, Forward and a reload return to where the reader was. */
export function manageScrolling(): void {
  history.scrollRestoration = "manual";
  let entry = "";
  let path = "";
  let restoring = new AbortController();

  const leave = () => {
    if (restoring.signal.aborted) sessionStorage.setItem(entry, String(scrollY));
    restoring.abort();
  };
  const arrive = (known?: string) => {
    entry = known ?? `scroll ${Math.random()}`;
    path = location.pathname;
    // Wouter's own `replaceState` would announce this as one more move.
    History.prototype.replaceState.call(history, { ...history.state, entry }, "");
  };
  const comeBack = () => {
    arrive(history.state?.entry);
    const top = sessionStorage.getItem(entry);
    if (top === null) restoring.abort();
    else restoring = scrollWhenTallEnough(Number(top));
  };

  comeBack();
  addEventListener("pagehide", leave);
  addEventListener("popstate", () => {
    leave();
    comeBack();
  });
  // Wouter sends these two, before it draws the next view.
  addEventListener("replaceState", () => arrive(entry));
  addEventListener("pushState", () => {
    leave();
    if (location.pathname !== path) scrollTo(0, 0);
    arrive();
  });
}

/** It is aborted once it is there, or when the reader takes over. */
function scrollWhenTallEnough(top: number): AbortController {
  const trying = new AbortController();
  const stop = () => trying.abort();
  const observer = new ResizeObserver(() => {
    scrollTo(0, top);
    if (Math.abs(scrollY - top) < 1) stop();
  });
  observer.observe(document.body);
  trying.signal.addEventListener("abort", () => observer.disconnect());
  for (const input of ["wheel", "pointerdown", "keydown"]) addEventListener(input, stop, { signal: trying.signal });
  setTimeout(stop, LONGEST_WAIT_FOR_CONTENT_MS);
  return trying;
}
