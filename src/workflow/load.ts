import { dirname, resolve } from "node:path";
import { PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import { checkWorkflow } from "./check.js";
import type { Env } from "./compile/environment.js";
import { type Diagnostic, type Finding, formatPath, hasErrors, type Path } from "./findings.js";
import type { WorkflowDefinition } from "./format/file.js";
import { lockPathOf, readLock } from "./lock/file.js";
import type { Lock, Workflow } from "./model.js";
import { renderDiagnostics } from "./source/render.js";
import { inOrder, readYamlFile, type YamlFile } from "./source/yaml.js";

/** A workflow has errors. The message shows them all. */
export class WorkflowError extends PawlError {
  override readonly name: string = "WorkflowError";
  readonly diagnostics: readonly Diagnostic[];

  constructor(message: string, diagnostics: readonly Diagnostic[]) {
    super("invalid_workflow", message);
    this.diagnostics = diagnostics;
  }
}

export interface Inspection extends Pick<YamlFile, "locate" | "render"> {
  /** Absent when there are errors. */
  readonly workflow?: Workflow;
  readonly diagnostics: Diagnostic[];
}

/**
 * Reads and checks a YAML or JSON workflow, and returns its mistakes. It throws only if the file can't be read.
 * `allowUnsetEnv` makes an unset `${VAR}` a warning, for commands that start nothing. `ignoreLock` is for replacing it.
 */
export async function inspectWorkflow(
  path: string,
  { env = process.env, allowUnsetEnv, ignoreLock }: { env?: Env; allowUnsetEnv?: boolean; ignoreLock?: boolean } = {},
): Promise<Inspection> {
  const file = await readYamlFile(path, { isText: isServerSetting });
  const { value, locate, render } = file;
  if (value === undefined) return { diagnostics: [...file.diagnostics], locate, render };
  const absolute = resolve(path);
  const machine = { directory: dirname(absolute), env, allowUnsetEnv };
  const { workflow, findings, credentials = [] } = checkWorkflow(value, { path: absolute, machine });
  const { lock, mistakes } = ignoreLock ? { mistakes: [] } : await inspectLock(path);
  const diagnostics = inOrder([...file.diagnostics, ...locate([...findings, ...mistakes])]);
  // A quoted line may hold a secret that was pasted into the file. The stars keep the caret in place.
  const mask = (text: string, secret: string) => text.replaceAll(secret, "*".repeat(secret.length));
  return {
    workflow: workflow && !hasErrors(diagnostics) ? { ...workflow, lock } : undefined,
    diagnostics,
    locate,
    render: (shown, paint) => credentials.reduce(mask, render(shown, paint)),
  };
}

async function inspectLock(workflowPath: string): Promise<{ lock?: Lock; mistakes: Finding[] }> {
  try {
    return { lock: await readLock(lockPathOf(workflowPath)), mistakes: [] };
  } catch (error) {
    if (!(error instanceof PawlError)) throw error;
    const { message, hint } = error;
    return { mistakes: [{ severity: "error", code: "invalid_lock", message, hint, at: ["servers"], onKey: true }] };
  }
}

function isServerSetting(path: Path): boolean {
  return path.length === 4 && path[0] === "servers";
}

/**
 * Reads a YAML or JSON workflow, or throws a `WorkflowError` with all of its mistakes.
 *
 * @example const workflow = await loadWorkflow("workflow.yaml");
 */
export async function loadWorkflow(path: string, options: { env?: Env } = {}): Promise<Workflow> {
  const { workflow, diagnostics, render } = await inspectWorkflow(path, { env: options.env });
  if (!workflow) throw new WorkflowError(render(diagnostics), diagnostics);
  return workflow;
}

/**
 * Checks a workflow that is written in code. Relative paths in it start from `directory`.
 *
 * @example const workflow = defineWorkflow({ pawl: 1, name: "notes", allow: ["local.*"] });
 */
export function defineWorkflow(
  definition: WorkflowDefinition,
  { directory = ".", env = process.env }: { directory?: string; env?: Env } = {},
): Workflow {
  return orThrow(checkWorkflow(definition, { machine: { directory, env } }));
}

/** Compiles a stored `Workflow.definition`. The result has all the rules, and nothing that could start a program. */
export function restoreWorkflow(definition: JsonObject): Workflow {
  return orThrow(checkWorkflow(definition, {}));
}

function orThrow({ workflow, findings }: { workflow?: Workflow; findings: readonly Finding[] }): Workflow {
  if (workflow) return workflow;
  const diagnostics = findings.map(({ severity, code, message, hint = null, at }) => {
    return {
      severity,
      code,
      message: at.length > 0 ? `${message} (at ${formatPath(at)})` : message,
      line: 0,
      column: 0,
      hint,
    };
  });
  throw new WorkflowError(renderDiagnostics(diagnostics, { name: "workflow", lines: [] }), diagnostics);
}
