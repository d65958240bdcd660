import { LogOut } from "lucide-react";
import { Link, useLocation } from "wouter";
import { type Session, signOut } from "../api/client.js";
import { useLiveUpdates } from "../api/live.js";
import { Text } from "../text/text.js";
import { DialogButton } from "../ui/dialog-button.js";
import { FormDialog } from "../ui/form-dialog.js";
import { ThemeButton } from "./theme-button.js";
import { useWaitingCount } from "./title.js";

const OUTAGES = {
  reconnecting: "Reconnecting to the daemon. What you see may be out of date, and will catch up by itself.",
  refused: "The daemon refused to send updates, so what you see may be out of date. Reload the page.",
};

export function Brand() {
  return (
    <span className="brand">
      <img src="/pawl.svg" alt="" width={22} height={22} />
      <span>Pawl</span>
    </span>
  );
}

export function TopBar({ session }: { readonly session: Session }) {
  const [path] = useLocation();
  const connection = useLiveUpdates();
  const waiting = useWaitingCount();
  const current = (isCurrent: boolean) => (isCurrent ? "page" : undefined);
  return (
    <header className="top">
      <div className="top-bar">
        <Brand />
        <nav aria-label="Views">
          {session.role === "operator" && (
            <Link href="/" aria-current={current(path === "/" || path.startsWith("/runs"))}>
              Runs
            </Link>
          )}
          <Link href="/inbox" aria-current={current(path === "/inbox" || path.startsWith("/approvals/"))}>
            Inbox {waiting > 0 && <span className="count">{waiting}</span>}
          </Link>
          {session.role === "operator" && (
            <>
              <Link href="/workflows" aria-current={current(path.startsWith("/workflows"))}>
                Workflows
              </Link>
              <Link href="/search" aria-current={current(path === "/search")}>
                Search
              </Link>
            </>
          )}
        </nav>
        {connection === "live" && (
          <span className="connection" data-tone="good">
            <span className="dot" />
            <span>Live</span>
          </span>
        )}
        <ThemeButton />
        <DialogButton
          className="button icon-button"
          look="quiet"
          icon={LogOut}
          aria-label="Sign out"
          title="Sign out"
          dialog={(close) => (
            <FormDialog title="Sign out?" confirm="Sign out" onSubmit={signOut} onClose={close}>
              <p>
                The ledger knows you as <Text>{session.name ?? session.actor}</Text>. To come back, you need your token,
                or a new link from <code>pawl web</code>.
              </p>
            </FormDialog>
          )}
        />
      </div>
      {(connection === "reconnecting" || connection === "refused") && (
        <p className="offline" data-tone="warn" role="alert">
          {OUTAGES[connection]}
        </p>
      )}
    </header>
  );
}
