import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { unescape as decodePercents } from "node:querystring";
import { objectOf } from "../../common/json.js";
import { resolveLinks } from "../../common/paths.js";
import type { ToolUse } from "../event.js";
import { editsIn, type HookClient, type NativeCall, onFiles, onPaths, searchRoot, single, textIn } from "./client.js";

export const gemini: HookClient = {
  events: { SessionStart: "session", BeforeAgent: "prompt", BeforeTool: "tool", AfterAgent: "stop" },
  alwaysPass: ["ask_user", "write_todos", "update_topic", "activate_skill", "enter_plan_mode", "exit_plan_mode"],

  translate(call) {
    const { name, input, cwd } = call;
    switch (name) {
      case "read_file":
        return onPaths("read", spellings(textIn(input, "file_path")), cwd);
      case "read_many_files":
        return onPaths("read", [input.include ?? input.paths ?? []].flat().map(String).flatMap(rootsOfGlob), cwd);
      case "replace":
        return onFiles([{ paths: spellings(fileToReplaceIn(call)), edits: editsIn(input) }], cwd);
      case "write_file":
        return onFiles([{ paths: spellings(textIn(input, "file_path")), edits: editsIn(input) }], cwd);
      case "glob":
        return onPaths("search", spellings(searchRoot(input.dir_path, input.pattern)), cwd);
      case "grep_search":
      case "search_file_content":
      case "list_directory":
        return onPaths("search", spellings(searchRoot(input.dir_path)), cwd);
      case "run_shell_command":
        return single("shell", { command: textIn(input, "command") });
      case "web_fetch":
        return { tool: "fetch", calls: urlsOf(call).map((url) => ({ url })) };
      case "google_web_search":
        return single("web_search");
      case "invoke_agent":
      case "complete_task":
        return single("agent");
      default:
        return mcpCall(call);
    }
  },

  isPlanFile(path) {
    const temporary = resolveLinks(join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini", "tmp"));
    return /^(?!\.\.\/)([^/]+\/){1,2}plans\/.+\.md$/.test(relative(temporary, path).replaceAll(sep, "/"));
  },

  denial: (_, reason) => ({ decision: "deny", reason }),
};

/** Some of Gemini's tools read a path as a URL, or drop the `@` by which a prompt names a file. */
function spellings(path: string): string[] {
  return [path, decodePercents(path.replace(/^@/, "").replace(/^file:\/\//, ""))];
}

function rootsOfGlob(glob: string): string[] {
  return spellings(/[*?[{]/.test(glob) ? searchRoot(".", glob) : glob);
}

/** Given a relative path that names no file, Gemini edits whichever file in the project has a path that ends so. */
function fileToReplaceIn({ input, cwd }: NativeCall): string {
  const path = textIn(input, "file_path");
  const creates = input.old_string === "";
  if (isAbsolute(path) || existsSync(resolve(cwd, path)) || creates) return path;
  throw new Error(`There is no file ${JSON.stringify(path)}. Give its absolute path.`);
}

function urlsOf({ input }: NativeCall): string[] {
  const texts = [input.url, input.prompt].filter((text) => typeof text === "string");
  const words = texts.flatMap((text) => text.split(/\s+|(?=https?:\/\/)/i));
  const urls = [...new Set(words.filter((word) => word.includes("://")))];
  if (!urls.length) throw new Error("The call names no URL.");
  return urls;
}

function mcpCall({ name, input, event }: NativeCall): ToolUse | undefined {
  const context = objectOf(event.mcp_context);
  const [, first, rest] = /^mcp_([^_]+)_(.+)$/s.exec(name) ?? [];
  const { server_name: server = first, tool_name: tool = rest } = context;
  return server && tool ? single("mcp", { server, tool, arguments: input }) : undefined;
}
