import { navigate } from "wouter/use-browser-location";

// A sign-in link leads to the first page, and mostly in a new tab. So the address that was asked for while signed out
// waits in the browser's storage. It never passes through a link, where someone else could choose it.

const STORAGE_KEY = "pawl-wanted-address";
const KEPT_MS = 15 * 60_000;

/** Only a link that did not work stays at its own address. */
export function isAtSpentLink(): boolean {
  return location.pathname === "/sign-in";
}

export function keepWantedAddress(): void {
  if (isAtSpentLink()) return;
  const wanted = { address: location.pathname + location.search, until: Date.now() + KEPT_MS };
  localStorage.setItem(STORAGE_KEY, JSON.stringify(wanted));
}

/** For just after signing in. A tab that was opened at an address of its own stays there. */
export function goToWantedAddress(): void {
  const { address = "/", until = 0 } = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");
  localStorage.removeItem(STORAGE_KEY);
  if (!isAtSpentLink() && location.pathname + location.search !== "/") return;
  // With the origin before it, a path that begins with two slashes can't name another site.
  navigate(location.origin + (until > Date.now() ? address : "/"), { replace: true });
}
