import { checkArgumentReads, propertiesOf } from "../arguments.js";
import { isClientTool } from "../client.js";
import { Guards } from "../expressions/guard.js";
import type { Path } from "../findings.js";
import type * as format from "../format/tool.js";
import { type ApprovalRule, type Call, type Change, DEFAULT_TIMEOUT_MS, type LookUp } from "../model.js";
import { NEEDS_A_SEND } from "./client.js";
import { type Context, durationMs, refuseKeys, toolName } from "./context.js";
import { declareNames } from "./lets.js";
import { type Names, plus } from "./names.js";
import { compileEdges, compileFanOut, compileRequirements, compileSet, compileUse, type Written } from "./parts.js";
import { compileArgumentSchema, compileSchema } from "./schemas.js";
import { checkLookUp, effectOfCall } from "./shell.js";
import { bindings, condition, prose, value } from "./values.js";

type WrittenCall = Written<typeof format.tool> & Written<typeof format.step>;
type Identity = Pick<Call, "id" | "kind" | "name" | "state" | "at">;

const DEFAULT_APPROVAL_WAIT_MS = 45_000;
const DEFAULT_APPROVAL_EXPIRES_MS = 60 * 60_000;

/** Compiles a tool or a step. `outer` holds the names that its state has. */
export function compileCall(written: WrittenCall, identity: Identity, outer: Names): Call {
  const { context } = outer;
  const at = (key: keyof WrittenCall) => [...identity.at, key];
  const names = namesByStage(written, identity.at, outer);
  const timeoutMs = durationMs(written.timeout, at("timeout"), context);
  const guards = new Guards(bindings(written.let, at("let"), names.any));
  const when = condition(written.when, at("when"), names.offer);
  const call: Call = {
    ...identity,
    use: written.use && toolName(written.use, at("use"), context),
    description: prose(written.description, at("description"), names.offer),
    byOperator: written.by === "operator",
    when: when && guards.admitting(when),
    input: compileArgumentSchema(written.input, at("input"), context),
    each: compileFanOut(written.each, at("each"), names.offer, timeoutMs),
    let: guards.lets,
    with: bindings(written.with, at("with"), names.binding),
    lookUps: compileLookUps(written.look_up, at("look_up"), names.binding),
    ...compileRequirements(written.require, at("require"), names.checking, guards),
    approval: compileApproval(written.approval, at("approval"), names.checking, guards),
    maxCalls: written.max_calls,
    failedWhen: condition(written.failed_when, at("failed_when"), names.answered),
    output: compileSchema(written.output, at("output"), context),
    onSuccess: compileChange(written, identity.at, names.applying),
    onFailure: written.on_failure && compileChange(written.on_failure, at("on_failure"), names.applying),
    show: value(written.show, at("show"), names.applying),
    effect: written.effect,
    timeoutMs: timeoutMs ?? DEFAULT_TIMEOUT_MS,
    retry: written.retry ?? 0,
    idempotent: written.idempotent,
    undo: compileUse(written.undo, at("undo"), names.answered),
    argumentReads: names.offer.call?.argumentReads,
  };
  checkCombination(written, call, context);
  return { ...call, effect: effectOfCall(call, context) };
}

/** More names come into scope as a call goes on. Under `each`, some stages happen per item and the rest once. */
function namesByStage(written: WrittenCall, at: Path, outer: Names) {
  const [lets, lookUps] = [written.let ?? {}, Object.keys(written.look_up ?? {})];
  const call = declareNames(lets, lookUps, at, outer.context);
  // A look-up may have the name of `caller`, which then means nothing before the look-up is made.
  const inScope = new Set([...outer.inScope].filter((name) => !lookUps.includes(name)));
  const offer = plus({ ...outer, inScope, call }, ...Object.keys(lets));
  const item = written.each && "item";
  const result = written.use !== undefined && !isClientTool(outer.context, written.use) && "result";
  const checking = plus(offer, "args", item, ...lookUps);
  const answered = plus(checking, result);
  const hasItems = Object.values(written.look_up ?? {}).some((lookUp) => lookUp.each);
  return {
    offer,
    binding: plus(offer, "args", item),
    checking,
    answered,
    applying: written.each ? plus(offer, result) : answered,
    // A let is checked again wherever it is used.
    any: plus(answered, hasItems && "item"),
  };
}

function compileLookUps(written: WrittenCall["look_up"], at: Path, before: Names): LookUp[] {
  let names = before;
  return Object.entries(written ?? {}).flatMap(([name, lookUp]) => {
    const each = compileFanOut(lookUp.each, [...at, name, "each"], names);
    const use = compileUse(lookUp, [...at, name], plus(names, lookUp.each && "item"));
    if (use) checkLookUp(use, names.context);
    names = plus(names, name);
    return use ? [{ ...use, name, each }] : [];
  });
}

export function compileApproval(
  written: WrittenCall["approval"],
  at: Path,
  names: Names,
  guards: Guards,
): ApprovalRule | undefined {
  if (!written) return undefined;
  const when = condition(written.when, [...at, "when"], names);
  const { from, count } = written;
  if (written.by === "user") {
    const hint = "The user is the caller, who never counts. Write by: operator.";
    refuseKeys(written, ["from", "count"], at, names.context, { reason: "can't go with by: user", hint });
  }
  return {
    by: written.by ?? "operator",
    signers: from || count ? { from: from?.toSorted(), count: count ?? 1 } : undefined,
    when: when && guards.asking(when),
    message: prose(written.message, [...at, "message"], names),
    waitMs: durationMs(written.wait, [...at, "wait"], names.context, 0) ?? DEFAULT_APPROVAL_WAIT_MS,
    expiresMs: durationMs(written.expires, [...at, "expires"], names.context) ?? DEFAULT_APPROVAL_EXPIRES_MS,
  };
}

function compileChange(written: Pick<WrittenCall, "set" | "goto">, at: Path, names: Names): Change {
  return {
    set: compileSet(written.set, [...at, "set"], names),
    goto: compileEdges(written.goto, [...at, "goto"], names),
  };
}

function checkCombination(written: WrittenCall, call: Call, context: Context): void {
  const refuse = (keys: (keyof WrittenCall)[], reason: string, hint: string) =>
    refuseKeys(written, keys, call.at, context, { reason, hint });
  if (call.byOperator) {
    refuse(["use"], "can't go with by: operator", "Let the tool goto a state whose step makes the call.");
  }
  if (call.kind === "tool" && isClientTool(context, call.use)) {
    const hint = "Pawl only allows or denies the call, and sees no result. To move on, use set, and next in the state.";
    refuse(NEEDS_A_SEND, "can't go with a tool that the client performs", hint);
  }
  if (call.use === undefined) {
    const hint = "Add use: server.tool, or remove this key.";
    refuse(["each", "failed_when", "output", "retry", "undo"], "has no effect without use", hint);
  }
  if (call.retry > 0 && call.effect === "write" && !call.idempotent) {
    refuseKeys(written, ["retry"], call.at, context, {
      reason: "has no effect, since a write is never sent again",
      hint: "If repeating it is harmless, add idempotent: true.",
      severity: "warning",
    });
  }
  for (const name of propertiesOf(call.input?.json).filter((declared) => declared in call.with)) {
    context.findings.warning("bound_argument", [...call.at, "with", name], `"${name}" is both bound and in input`, {
      hint: "A caller may not send a bound argument. Take it out of input, or give it another name there.",
      onKey: true,
    });
  }
  const takesUpstreamSchema = call.kind === "tool" && call.use !== undefined && !call.input;
  if (!takesUpstreamSchema) checkArgumentReads(call, call.input?.json, context.findings);
}
