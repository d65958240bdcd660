import type { Path } from "../findings.js";
import type { WrittenState } from "../format/state.js";
import { suggest } from "../nearest.js";
import { type Context, refuseKeys } from "./context.js";

/** Reports the keys of one state that don't go together. */
export function checkStructure(written: WrittenState, at: Path, context: Context): void {
  const refuse = (keys: (keyof WrittenState)[], reason: string, hint: string) =>
    refuseKeys(written, keys, at, context, { reason, hint });

  if (written.final) checkFinal(written, at, context);
  if (written.regions) refuse(["states", "initial"], "can't go with regions", "Put it inside a region.");
  else checkInitial(written, at, context);
  if (!written.states && !written.regions) {
    refuse(["on_done"], "has no effect without states or regions", "To move on after steps, write next.");
  }
  if (!written.output) refuse(["set", "max_attempts"], "has no effect without output", "To set on entry, use a step.");
  if (written.output && written.tools?.submit) {
    const why = { reason: "is the tool that output brings", hint: "Give this tool another name." };
    refuseKeys(written.tools, ["submit"], [...at, "tools"], context, why);
  }
  if (written.minion) refuse(["states", "regions"], "can't go with minion", "Give the minion a nested state.");
  if (written.minion) refuse(["resources", "prompts"], "can't go with minion", "Only the client can use them.");
  if (written.minion?.each) checkFannedOutMinion(written, at, context);
}

function checkFinal(written: WrittenState, at: Path, context: Context): void {
  const hint = "Move it to a state before this one.";
  refuseKeys(written, ["output", "minion", "states", "regions"], at, context, { reason: "can't go with final", hint });
  // A nested success stays active until its parent moves on, as a region does while it waits for the others.
  const isTopLevel = at.length === 2;
  if (written.final === "success" && !isTopLevel) return;
  const why = { reason: "has no effect in a final state", hint, severity: "warning" } as const;
  refuseKeys(written, ["allow", "resources", "prompts", "tools", "next"], at, context, why);
  if (!written.steps) refuseKeys(written, ["after"], at, context, why);
}

function checkInitial({ initial, states }: WrittenState, at: Path, { findings }: Context): void {
  const children = Object.keys(states ?? {});
  if (initial === undefined && children.length > 0) {
    const details = { hint: `Add initial: ${children[0]} beside it.`, onKey: true };
    findings.error("missing_initial", [...at, "states"], "nothing says which state comes first", details);
  } else if (initial !== undefined && !children.includes(initial)) {
    const hint = suggest(initial, children, "states at this level");
    findings.error("unknown_state", [...at, "initial"], `there is no state "${initial}" at this level`, { hint });
  }
}

function checkFannedOutMinion({ output, tools }: WrittenState, at: Path, context: Context): void {
  if (!output) {
    const hint = "Add a JSON Schema of what each minion hands back.";
    context.findings.error("missing_key", [...at, "output"], "a minion with each needs output in its state", { hint });
  }
  const why = {
    reason: "can't be used by minions that work side by side",
    hint: "Hand the value back through output, and use the state's own set and next.",
  };
  for (const [name, tool] of Object.entries(tools ?? {})) {
    refuseKeys(tool, ["set", "goto"], [...at, "tools", name], context, why);
    refuseKeys(tool.on_failure ?? {}, ["set", "goto"], [...at, "tools", name, "on_failure"], context, why);
  }
}
