import { resolve } from "node:path";
import { allowedNames } from "../allows.js";
import { splitUse } from "../catalog.js";
import { clientListing, isClientTool } from "../client.js";
import type { Path } from "../findings.js";
import type { WrittenFile } from "../format/file.js";
import type { ClientServer, State, Use, Workflow } from "../model.js";
import { suggest } from "../nearest.js";
import { type Context, refuseKeys } from "./context.js";
import type { Machine } from "./settings.js";

/** The keys of a tool that need Pawl to make the call, or to see its result. */
export const NEEDS_A_SEND = [
  ...(["goto", "on_failure", "failed_when", "output", "show", "undo"] as const),
  ...(["with", "input", "effect", "retry", "idempotent"] as const),
];

export function compileClientServer(
  { servers = {} }: WrittenFile,
  setup: Machine & Pick<Context, "findings">,
): ClientServer | undefined {
  const [first, ...others] = Object.entries(servers).filter(([, { type }]) => type === "client");
  if (!first) return undefined;
  const [name, written] = first;
  const at = ["servers", name];
  for (const [other] of others) {
    const hint = `Use ${name} for all of the client's tools.`;
    setup.findings.error("invalid_value", ["servers", other, "type"], "only one server can be of type client", {
      hint,
    });
  }
  const keys = ["command", "args", "env", "url", "headers", "oauth", "roots", "instructions", "trust_errors"] as const;
  refuseKeys(written, keys, at, setup, { reason: "is not for a client", hint: "A client has only cwd." });
  return { name, cwd: resolve(setup.directory, setup.environment.expand(written.cwd ?? ".", [...at, "cwd"]).text) };
}

/** Reports each place that uses a client's tool in a way that can't work, or that gives away an unconfined shell. */
export function checkClientTools(workflow: Workflow, { findings }: Context): void {
  const { tools } = clientListing();
  const cannotCall = ({ use, at }: Partial<Use> & { at: Path }, who: string) => {
    if (!isClientTool(workflow, use)) return;
    const hint = "Only the client performs its tools. For a command, use a server of type: shell.";
    findings.error("invalid_use", [...at, "use"], `${who} can't use ${use}`, { hint });
  };
  const checkOffered = (use: string, at: Path, state: State) => {
    const { tool } = splitUse(use);
    if (!tools.has(tool)) {
      const details = { hint: suggest(tool, tools.keys(), "tools"), near: tool };
      findings.error("unknown_tool", at, `a client has no tool "${tool}"`, details);
    } else if (state.minion) {
      findings.error("invalid_use", at, `a minion can't use ${use}`, { hint: "It has no client to perform the call." });
    } else if (tool === "shell") {
      findings.warning("unconfined_shell", at, `${use} runs commands unconfined, so they can go round every rule`, {
        hint: "Offer the run tool of a server of type: shell.",
      });
    }
  };

  if (workflow.notify) cannotCall(workflow.notify, "notify");
  for (const call of workflow.calls.values()) {
    if (call.kind === "step") cannotCall(call, "a step");
    if (call.undo) cannotCall(call.undo, "undo");
    for (const lookUp of call.lookUps) cannotCall(lookUp, "a look-up");
  }
  for (const state of workflow.states.values()) {
    for (const { use, at } of state.tools.values()) {
      if (use !== undefined && isClientTool(workflow, use)) checkOffered(use, [...at, "use"], state);
    }
    for (const allow of state.allow) {
      if (workflow.builtIn.get(allow.server) !== "client") continue;
      for (const tool of allowedNames(workflow, allow, tools.keys()))
        checkOffered(`${allow.server}.${tool}`, allow.at, state);
    }
  }
}
