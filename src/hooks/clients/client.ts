import { isAbsolute, resolve, sep } from "node:path";
import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { expandHome, resolveLinks } from "../../common/paths.js";
import type { FileEdit } from "../../states/index.js";
import type { ToolUse } from "../event.js";

/** How one coding client's hooks speak. */
export interface HookClient {
  /** What each `hook_event_name` means. Pawl has no opinion on any other. */
  readonly events: Readonly<Record<string, "session" | "prompt" | "tool" | "stop" | "settings">>;
  /** The tools that reach nothing but the chat itself. */
  readonly alwaysPass: readonly string[];
  /** Undefined for a tool that Pawl does not know. It throws if the call can't be judged. */
  translate(call: NativeCall): ToolUse | undefined;
  /** Whether a real path is one of the files of the client's plan mode. */
  isPlanFile?(path: string): boolean;
  denial(event: string, reason: string): JsonObject;
}

export interface NativeCall {
  readonly name: string;
  readonly input: JsonObject;
  readonly cwd: string;
  readonly event: JsonObject;
}

export function single(tool: ToolUse["tool"], args: JsonObject = {}): ToolUse {
  return { tool, calls: [args] };
}

export function textIn(input: JsonObject, key: string): string {
  const value = input[key];
  if (typeof value !== "string") throw new Error(`The call has no ${key}.`);
  return value;
}

/**
 * A call for each place that these paths may lead to. A client may or may not expand a `~`, and may fold a `..` before
 * or after it follows the link in front of it, so each reading is judged.
 */
export function onPaths(tool: "read" | "search" | "edit", paths: readonly string[], cwd: string): ToolUse {
  if (!paths.length) throw new Error("The call names no file.");
  const readings = paths
    .flatMap((path) => [expandHome(path), path])
    .flatMap((path) => [resolve(cwd, path), isAbsolute(path) ? path : cwd + sep + path]);
  // These lead elsewhere for each process, so they are kept as they are, to be refused.
  const real = [...new Set(readings)].map((path) => (isOfProcess(resolve(path)) ? resolve(path) : resolveLinks(path)));
  return { tool, calls: [...new Set(real)].map((path) => ({ path })) };
}

/** An edit of files, each under all of its spellings, with what it would do to them. */
export function onFiles(files: readonly { paths: readonly string[]; edits: FileEdit[] }[], cwd: string): ToolUse {
  if (!files.length) throw new Error("The call names no file.");
  const edited = files.flatMap(({ paths, edits }) =>
    onPaths("edit", paths, cwd).calls.map(({ path }) => ({ path: String(path), edits })),
  );
  return {
    tool: "edit",
    calls: [...new Set(edited.map(({ path }) => path))].map((path) => ({ path })),
    edits: edited.flatMap(({ path, edits }) => edits.map((edit) => ({ path, ...edit }))),
  };
}

/** The changes in the input of one of Claude Code's or Gemini CLI's editing tools, which name their fields alike. */
export function editsIn(input: Json): FileEdit[] {
  if (!isJsonObject(input)) return [];
  const { edits, content, old_string: before, new_string: after } = input;
  if (Array.isArray(edits)) return edits.flatMap(editsIn);
  if (typeof content === "string") return [{ action: "write", after: content }];
  if (typeof before !== "string" || typeof after !== "string") return [];
  const isEverywhere = input.replace_all === true || input.allow_multiple === true;
  return [{ action: isEverywhere ? "replace_all" : "replace", before, after }];
}

/** Whether an absolute path shows a process's environment, memory or open files. */
export function isOfProcess(path: string): boolean {
  return /^\/(proc|dev\/fd|dev\/std(in|out|err))(\/|$)/.test(path);
}

/** Where a search starts: in its folder, unless its glob leads out of that. */
export function searchRoot(folder: Json | undefined, glob?: Json): string {
  const start = typeof folder === "string" && folder ? folder : ".";
  if (typeof glob !== "string") return start;
  const fixed = glob.slice(0, glob.lastIndexOf("/", glob.search(/[*?[{]|$/)) + 1);
  if (/(^|[/{,])\.\.([/},]|$)/.test(glob.slice(fixed.length))) {
    throw new Error("The glob has a `..` that could lead anywhere. Put it before the first wildcard.");
  }
  if (isAbsolute(fixed) || fixed.startsWith("~/")) return fixed;
  return fixed ? `${start}/${fixed}` : start;
}

/** A call of the MCP tool `mcp__SERVER__TOOL`. Knowing the server settles where a name with more underscores splits. */
export function mcpCall({ name, input }: NativeCall, server?: Json): ToolUse | undefined {
  const [, first, rest = ""] = /^mcp__(.+?)__(.+)$/s.exec(name) ?? [];
  if (first === undefined) return undefined;
  if (typeof server !== "string") return single("mcp", { server: first, tool: rest, arguments: input });
  const prefix = `mcp__${server.replaceAll(/[^\w-]/g, "_")}__`;
  return single("mcp", { server, tool: name.startsWith(prefix) ? name.slice(prefix.length) : rest, arguments: input });
}
