import * as z from "zod";
import { messageOf } from "../common/errors.js";
import { isJsonObject, type Json } from "../common/json.js";
import { type Env, Environment } from "./compile/environment.js";
import { compileWorkflow } from "./compile/workflow.js";
import { type Finding, Findings, formatPath, hasErrors, type Path } from "./findings.js";
import { FORMAT_VERSION, file, type WrittenFile } from "./format/file.js";
import { toPlain } from "./format/plain.js";
import { checkShape, prune } from "./format/shape.js";
import { callerKeys } from "./format/tool.js";
import type { Workflow } from "./model.js";

interface Source {
  readonly path?: string;
  /** Absent for a stored definition, which has no settings. */
  readonly machine?: { readonly directory: string; readonly env: Env; readonly allowUnsetEnv?: boolean };
}

interface Checked {
  readonly workflow?: Workflow;
  readonly findings: readonly Finding[];
  /** Known even when there is no workflow, so that a report can leave them out. */
  readonly credentials?: readonly string[];
}

/** Checks shape, then meaning. What is ill-shaped is cut out first, so that it hides no other mistake. */
export function checkWorkflow(input: unknown, { path, machine }: Source): Checked {
  const shape = new Findings();
  const data = readRoot(input, shape);
  if (data === undefined) return { findings: shape.all };
  const schema = machine ? file : file.extend({ models: z.record(z.string(), z.strictObject({})).optional() });
  const flaws = checkShape(schema, data).map(explainMisplacedKey);
  prune(data, flaws);

  const meaning = new Findings();
  const setup = machine && {
    directory: machine.directory,
    environment: new Environment(machine.env, meaning, machine.allowUnsetEnv ?? false),
  };
  const workflow = compileWorkflow(data as WrittenFile, { path, machine: setup }, meaning);
  const findings = [...shape.all, ...flaws, ...withoutFollowOns(meaning.all, flaws)];
  return { workflow: hasErrors(findings) ? undefined : workflow, findings, credentials: workflow.credentials };
}

function readRoot(input: unknown, findings: Findings): Json | undefined {
  if (!isJsonObject(input)) {
    const message = input === null ? "the workflow is empty" : "a workflow must be a mapping of keys to values";
    findings.error("invalid_value", [], message, { hint: `It starts with pawl: ${FORMAT_VERSION} and a name.` });
  } else if (typeof input.pawl === "number" && input.pawl > FORMAT_VERSION) {
    const message = `this is format ${input.pawl}, and this version of pawl reads format ${FORMAT_VERSION}`;
    findings.error("unsupported_version", ["pawl"], message, { hint: "Upgrade pawl-mcp." });
  } else {
    try {
      return toPlain(input, [], findings);
    } catch (error) {
      findings.error("too_large", [], `the workflow can't be read: ${messageOf(error)}`);
    }
  }
  return undefined;
}

function explainMisplacedKey(finding: Finding): Finding {
  const { code, at } = finding;
  const key = String(at.at(-1));
  if (code !== "unknown_key") return finding;
  if (at.at(-3) === "steps" && Object.hasOwn(callerKeys, key)) {
    return {
      ...finding,
      code: "misplaced_key",
      message: `a step has no "${key}"`,
      hint: "No model sees or calls a step.",
    };
  }
  return formatPath(at) === "mcpServers" ? { ...finding, hint: 'Call it "servers".', meant: ["servers"] } : finding;
}

/** The mistakes that follow when a key of this name is lost. */
const FOLLOW_ON_ERRORS = new Map<unknown, readonly string[]>([
  ["servers", ["unknown_server"]],
  ["module", ["unknown_server"]],
  ["models", ["unknown_model"]],
  ["vars", ["unknown_variable"]],
  ["states", ["unknown_state", "misplaced_key"]],
  ["regions", ["unknown_state", "misplaced_key"]],
  ["initial", ["missing_initial"]],
  ["use", ["misplaced_key", "not_in_scope"]],
  ["each", ["not_in_scope"]],
  ["let", ["unknown_name"]],
  ["look_up", ["unknown_name"]],
  ["input", ["unknown_argument"]],
  ["with", ["unknown_argument"]],
  ["output", ["misplaced_key"]],
]);

/** Drops what is only the result of a part having been cut out. */
function withoutFollowOns(findings: readonly Finding[], flaws: readonly Finding[]): Finding[] {
  const lost = flaws.flatMap(({ code, at, meant }) => (code === "unknown_key" ? (meant ? [meant] : []) : [at]));
  const lostPaths = new Set(lost.map(formatPath));
  const followOns = new Set(
    lost.flatMap((at) =>
      (FOLLOW_ON_ERRORS.get(at.at(-1)) ?? []).map((code) => `${code} ${formatPath(at.slice(0, -1))}`),
    ),
  );
  const prefixes = (at: Path) => ["", ...at.map((_, index) => formatPath(at.slice(0, index + 1)))];
  return findings.filter(
    ({ code, at }) => !prefixes(at).some((path) => lostPaths.has(path) || followOns.has(`${code} ${path}`)),
  );
}
