import { takesIn } from "./allows.js";
import { checkArgumentReads, isClosed, propertiesOf, requiredBy } from "./arguments.js";
import { type Catalog, findUpstreamTool, splitUse, type UpstreamTool } from "./catalog.js";
import { checkAllows } from "./check-allows.js";
import { checkRelayed } from "./check-relayed.js";
import { checkResultReads } from "./check-results.js";
import { type Finding, Findings, type Path } from "./findings.js";
import type { Call, Use, Workflow } from "./model.js";
import { suggest } from "./nearest.js";
import { readsOf } from "./reads/call-reads.js";
import { checkableSchema } from "./schemas/repair.js";
import { relayedUses } from "./selector.js";
import { isCommand } from "./shell.js";

interface Subject {
  readonly workflow: Workflow;
  readonly catalog: Catalog;
  readonly findings: Findings;
}

/** Checks a workflow against what its servers really offer. A server that the catalog lacks is passed over. */
export function checkAgainstCatalog(workflow: Workflow, catalog: Catalog): Finding[] {
  const findings = new Findings();
  const subject = { workflow, catalog, findings };
  checkServers(subject);
  checkCalls(subject);
  if (workflow.notify) checkUse(subject, workflow.notify);
  checkClaims(subject);
  checkAllowedTools(subject);
  checkAllows(workflow, catalog, findings);
  checkRelayed(workflow, catalog, findings);
  return findings.all;
}

function checkServers({ catalog, findings }: Subject): void {
  for (const [server, { fault }] of catalog) {
    if (fault === undefined) continue;
    const at = server === "local" ? ["module"] : ["servers", server];
    const details = { hint: "Its tools were not checked. Start it by hand to see what it needs.", onKey: true };
    findings.error("server_unavailable", at, `the tools of "${server}" can't be listed: ${fault}`, details);
  }
}

function checkCalls(subject: Subject): void {
  const { workflow, catalog, findings } = subject;
  const calls = [...workflow.calls.values()];
  const declared = (effect: Call["effect"]) =>
    new Set(calls.filter((call) => call.effect === effect).map(({ use }) => use));
  const [reads, writes] = [declared("read"), declared("write")];

  for (const call of calls) {
    const upstream = call.use === undefined ? undefined : findOrReport(subject, call.use, [...call.at, "use"]);
    if (upstream) checkCall(call, upstream, findings, isCommand(workflow, call.use));
    if (call.undo) checkUse(subject, call.undo);
    const { result, lookUps } = readsOf(workflow, call);
    checkResultReads(result, upstream, findings);
    for (const [use, fields] of lookUps) checkResultReads(fields, findUpstreamTool(catalog, use), findings);
    for (const lookUp of call.lookUps) {
      const readOnlyHint = checkUse(subject, lookUp)?.annotations?.readOnlyHint;
      // Whether a command writes depends on its own arguments, which were checked when it was compiled.
      if (isCommand(workflow, lookUp.use)) continue;
      // Many servers annotate nothing, so a look-up counts as a read unless the file or the server says otherwise.
      if (!writes.has(lookUp.use) && (readOnlyHint !== false || reads.has(lookUp.use))) continue;
      findings.error("look_up_writes", [...lookUp.at, "use"], `${lookUp.use} is not read-only`, {
        hint: "A look-up runs before any rule or approval, so it may only read. Make a write in a step.",
      });
    }
  }
}

function checkClaims(subject: Subject): void {
  const { states, claims } = subject.workflow;
  const relayed = [...states.values()].flatMap(relayedUses);
  for (const claim of claims) {
    const named = claim.kind === "only_after" ? [claim.tool, ...claim.notSince] : [];
    for (const use of [...claim.calls, ...named]) if (!relayed.includes(use)) findOrReport(subject, use, claim.at);
  }
}

function checkAllowedTools(subject: Subject): void {
  const { workflow, catalog, findings } = subject;
  for (const allow of [...workflow.states.values()].flatMap((state) => state.allow)) {
    const { server, pattern, isGlob, at } = allow;
    if (!isGlob) findOrReport(subject, `${server}.${pattern}`, at);
    for (const tool of catalog.get(server)?.tools.values() ?? []) {
      if (takesIn(workflow, allow, tool.name)) checkInputSchema(tool, at, findings);
    }
  }
}

/** Undefined also for a server that was not listed, of which nothing is reported here. */
function findOrReport({ catalog, findings }: Subject, use: string, at: Path): UpstreamTool | undefined {
  const { server, tool } = splitUse(use);
  const listing = catalog.get(server);
  if (!listing || listing.fault !== undefined) return undefined;
  const found = listing.tools.get(tool);
  if (!found) {
    const details = { hint: suggest(tool, listing.tools.keys(), "tools"), near: tool };
    findings.error("unknown_tool", at, `the server "${server}" has no tool "${tool}"`, details);
  }
  return found;
}

function checkUse(subject: Subject, use: Use): UpstreamTool | undefined {
  const upstream = findOrReport(subject, use.use, [...use.at, "use"]);
  if (upstream) checkArguments(use, [], upstream, subject.findings);
  return upstream;
}

/** `ignoresOthers` is for a shell, which drops the arguments that a tool has built its command from. */
function checkCall(call: Call, upstream: UpstreamTool, findings: Findings, ignoresOthers: boolean): void {
  const takesUpstreamSchema = call.kind === "tool" && !call.input;
  const isOpen = takesUpstreamSchema || (call.input !== undefined && !isClosed(call.input.json));
  const given = propertiesOf(call.input?.json);
  checkArguments(call, isOpen ? requiredBy(upstream.inputSchema) : given, upstream, findings);
  if (takesUpstreamSchema) {
    checkArgumentReads(call, upstream.inputSchema, findings);
    checkInputSchema(upstream, [...call.at, "use"], findings);
  }
  // An argument that the tool's own expressions read has a use, though the upstream has none for it.
  const refusesOthers = upstream.inputSchema.additionalProperties === false && !ignoresOthers;
  const read = new Set(refusesOthers ? [] : call.argumentReads?.map(({ name }) => name));
  for (const name of given.filter((one) => !read.has(one)))
    checkKnown(name, [...call.at, "input", "properties", name], upstream, findings);

  const isWriteByDefault = call.effect === undefined && upstream.annotations?.readOnlyHint !== true;
  if (call.retry > 0 && isWriteByDefault && !call.idempotent) {
    findings.warning("misplaced_key", [...call.at, "retry"], `${call.use} counts as a write, and is never sent again`, {
      hint: "Add effect: read or idempotent: true, if that is so.",
      onKey: true,
    });
  }
}

function checkInputSchema({ name, inputSchema }: UpstreamTool, at: Path, findings: Findings): void {
  const { unchecked } = checkableSchema(inputSchema);
  if (!unchecked.length) return;
  const message = `part of the schema of ${name} can't be compiled, and is left to its server: ${unchecked.join(", ")}`;
  findings.warning("unchecked_schema", at, message, {
    hint: "Undeclared and bound arguments are still refused. To have the gate check more, give the tool an input.",
  });
}

function checkArguments(
  { at, with: bound }: Pick<Use, "at" | "with">,
  given: readonly string[],
  upstream: UpstreamTool,
  findings: Findings,
): void {
  for (const name of Object.keys(bound)) checkKnown(name, [...at, "with", name], upstream, findings);
  for (const name of requiredBy(upstream.inputSchema)) {
    if (name in bound || given.includes(name)) continue;
    findings.error("missing_argument", [...at, "use"], `${upstream.name} needs the argument "${name}"`, {
      hint: "Bind it under with, or let a tool's caller give it through input.",
    });
  }
}

function checkKnown(name: string, at: Path, upstream: UpstreamTool, findings: Findings): void {
  const known = propertiesOf(upstream.inputSchema);
  if (known.includes(name) || !isClosed(upstream.inputSchema)) return;
  const details = { hint: suggest(name, known, "arguments"), onKey: true };
  findings.error("unknown_argument", at, `${upstream.name} has no argument "${name}"`, details);
}
