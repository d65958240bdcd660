import type { Command } from "commander";

interface CommandModule {
  /** The commands that the module registers. */
  readonly names: readonly string[];
  readonly load: () => Promise<{ register(program: Command): void }>;
}

/** Under the headings of `pawl --help`, and in its order. */
const SECTIONS: Readonly<Record<string, readonly CommandModule[]>> = {
  "Get started:": [
    { names: ["demo"], load: () => import("./demo.js") },
    { names: ["init"], load: () => import("./init.js") },
    { names: ["install", "uninstall"], load: () => import("./install.js") },
  ],
  "Check a workflow:": [
    { names: ["check"], load: () => import("./check.js") },
    { names: ["lock"], load: () => import("./lock.js") },
    { names: ["graph"], load: () => import("./graph.js") },
    { names: ["test"], load: () => import("./test.js") },
    { names: ["prove"], load: () => import("./prove.js") },
    { names: ["replay"], load: () => import("./replay.js") },
  ],
  "Put it to work:": [
    { names: ["login", "logout"], load: () => import("./login.js") },
    { names: ["serve"], load: () => import("./serve.js") },
    { names: ["hook"], load: () => import("./hook.js") },
    { names: ["tools"], load: () => import("./tools.js") },
    { names: ["call"], load: () => import("./call.js") },
    { names: ["run"], load: () => import("./run.js") },
    { names: ["daemon"], load: () => import("./daemon.js") },
    { names: ["token"], load: () => import("./token.js") },
  ],
  "Watch runs:": [
    { names: ["runs", "show"], load: () => import("./runs.js") },
    { names: ["log"], load: () => import("./log.js") },
    { names: ["search"], load: () => import("./search.js") },
    { names: ["quotas"], load: () => import("./quotas.js") },
    { names: ["tui"], load: () => import("./tui.js") },
    { names: ["web"], load: () => import("./web.js") },
  ],
  "Decide and steer:": [
    { names: ["approvals", "approve", "deny", "act", "wait"], load: () => import("./people.js") },
    { names: ["freeze", "resume", "cancel", "rollback", "resolve", "unmark"], load: () => import("./control.js") },
  ],
  "Keep the ledger:": [{ names: ["verify", "export", "prune", "ledger"], load: () => import("./upkeep.js") }],
};

export const COMMANDS = Object.entries(SECTIONS).flatMap(([heading, modules]) =>
  modules.map((module) => ({ ...module, heading })),
);
