import { PawlError } from "../../common/errors.js";
import type { Hooks } from "../toolbox.js";
import type { LocalTool } from "./define-tool.js";

export interface WorkflowModule {
  readonly tools: Record<string, LocalTool>;
  readonly hooks: Hooks;
}

type Fields = Record<string, unknown>;

const HOOKS = ["onEnter", "onExit"] as const;
const GROUPS = ["default", "tools", "hooks"];
const TOOL_KEYS = ["description", "input", "output", "effect", "idempotent", "run"];
/** With one of these an export is meant as a tool, be it in another library's words. Any other export is left alone. */
const TOOL_SIGNS = ["input", "run", "inputSchema", "handler", "execute"];
const TOOL_SHAPE =
  'Write a tool as: export const double = { description: "Doubles n.", input: z.object({ n: z.number() }), effect: "read", run: ({ n }) => n * 2 }';

/** Finds the tools and hooks among a module's exports, in its `tools` and `hooks` objects and in its default export. */
export function readExports(exports: Fields, path: string): WorkflowModule {
  const tools = new Map<string, LocalTool>();
  const hooks: Fields = {};
  const seen = new Set<Fields>();
  const refuse = (problem: string, hint: string) => new PawlError("invalid_workflow", `${path}: ${problem}.`, { hint });

  function visit(group: Fields, holdsOnlyTools: boolean): void {
    if (seen.has(group)) return;
    seen.add(group);
    for (const [name, value] of Object.entries(group)) {
      if (HOOKS.some((hook) => hook === name)) {
        if (typeof value !== "function")
          throw refuse(`${name} is not a function`, `Write: export function ${name}(event) {}`);
        hooks[name] = value;
      } else if (holdsOnlyTools || looksLikeTool(value)) {
        if (name === "default") throw refuse("the default export is a tool, so it has no name", TOOL_SHAPE);
        const problem = problemWith(value);
        if (problem) throw refuse(`the tool "${name}" ${problem}`, TOOL_SHAPE);
        if (tools.has(name) && tools.get(name) !== value) throw refuse(`two tools are named "${name}"`, "Rename one.");
        tools.set(name, value as LocalTool);
      } else if (GROUPS.includes(name) && isObject(value)) {
        if (Array.isArray(value))
          throw refuse(`"${name}" is a list`, "Name each tool: export const tools = { double }");
        visit(value, name === "tools");
      }
    }
  }

  visit(exports, false);
  return { tools: Object.fromEntries(tools), hooks };
}

function looksLikeTool(value: unknown): boolean {
  if (!isObject(value)) return false;
  // A database client has `run` or `execute` too, and a group may hold a tool that is named `run`.
  const signs = TOOL_SIGNS.filter((key) => Object.hasOwn(value, key) && !looksLikeTool(value[key]));
  return signs.length + (typeof value.description === "string" ? 1 : 0) >= 2;
}

function problemWith(tool: unknown): string | undefined {
  if (!isObject(tool)) return "is not an object";
  const unknownKey = Object.keys(tool).find((key) => !TOOL_KEYS.includes(key));
  if (unknownKey) return `has the unknown key "${unknownKey}"`;
  if (typeof tool.description !== "string") return 'needs a "description"';
  if ([tool.input, tool.output].some(isZod3))
    return 'is made with zod 3. Import z from "zod/v4", which Pawl lends if need be';
  if (zodTypeOf(tool.input) !== "object") return 'needs an "input" made with z.object() of zod 4';
  if (tool.output !== undefined && !zodTypeOf(tool.output)) return 'has an "output" that is not a zod 4 schema';
  if (![undefined, "read", "write"].includes(tool.effect as string))
    return 'has an "effect" other than "read" or "write"';
  if (typeof (tool.idempotent ?? false) !== "boolean") return 'has an "idempotent" other than true or false';
  return typeof tool.run === "function" ? undefined : 'needs a "run" function';
}

/** By shape, since the module's zod is another copy than Pawl's. */
function zodTypeOf(schema: unknown): string | undefined {
  return (schema as { _zod?: { def?: { type?: string } } } | undefined)?._zod?.def?.type;
}

function isZod3(schema: unknown): boolean {
  return isObject(schema) && isObject(schema._def) && "typeName" in schema._def;
}

function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}
