import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useLayoutEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { type Session, sessionQuery } from "../api/client.js";
import { ApprovalPage } from "../inbox/approval-page.js";
import { InboxPage } from "../inbox/inbox-page.js";
import { RunPage } from "../run/run-page.js";
import { RunsPage } from "../runs/runs-page.js";
import { SearchPage } from "../search/search-page.js";
import { DialogHost } from "../ui/dialog-button.js";
import { Empty, Pending } from "../ui/placeholder.js";
import { Toast } from "../ui/toast.js";
import { WorkflowPage } from "../workflows/workflow-page.js";
import { WorkflowsPage } from "../workflows/workflows-page.js";
import { workflowNameIn } from "./addresses.js";
import { SignIn } from "./sign-in.js";
import { useTitle } from "./title.js";
import { Brand, TopBar } from "./top-bar.js";
import { goToWantedAddress } from "./wanted-address.js";
import "./shell.css";

export function App() {
  const session = useQuery(sessionQuery);
  if (session.data) return <Cockpit session={session.data} />;
  return (
    <main className="door" hidden={session.isPending}>
      <h1>
        <Brand />
      </h1>
      <div className="card">{session.data === null ? <SignIn /> : <Pending query={session} what="the cockpit" />}</div>
    </main>
  );
}

function Cockpit({ session }: { readonly session: Session }) {
  const [path] = useLocation();
  useLayoutEffect(goToWantedAddress, []);
  return (
    <div className="shell">
      <a className="button skip-link" href="#main">
        Skip to the content
      </a>
      <TopBar session={session} />
      <main id="main" tabIndex={-1}>
        <Switch>
          <Route path="/approvals/:id">{({ id }) => <ApprovalPage key={id} id={id} />}</Route>
          {session.role === "approver" && <Route>{() => <InboxPage />}</Route>}
          <Route path="/" component={RunsPage} />
          <Route path="/runs" component={RunsPage} />
          <Route path="/runs/:run">{({ run }) => <RunPage key={run} reference={run} />}</Route>
          <Route path="/workflows" component={WorkflowsPage} />
          <Route path="/workflows/:name">{({ name }) => <WorkflowPage key={name} name={workflowNameIn(name)} />}</Route>
          <Route path="/search" component={SearchPage} />
          <Route path="/inbox" component={InboxPage} />
          <Route component={NotFound} />
        </Switch>
      </main>
      <DialogHost key={path} />
      <Toast />
    </div>
  );
}

function NotFound() {
  useTitle("Not found");
  return (
    <Empty icon={SearchX} title="There is no such page">
      Check the address, or go to the <Link href="/">list of runs</Link>.
    </Empty>
  );
}
