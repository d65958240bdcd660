import { counted } from "../../common/counted.js";
import { isJsonObject, type Json, type JsonObject } from "../../common/json.js";
import { quoteForShell } from "../../common/shell-words.js";
import type { FileEdit } from "../../states/model/events.js";

/** A call as an event or an approval has it. A client's call that no state offered has its `use` as its `tool`. */
export interface CallFacts {
  readonly tool: string;
  readonly use?: string | null;
  readonly arguments: Json;
}

/** The argument that says what a call is about. `rest` has all the others, so that a view can show every one. */
export interface Subject {
  readonly kind: "command" | "path";
  readonly text: string;
  readonly rest: JsonObject;
}

/** The command line or the path of a coding client's tool, or of a confined shell. Undefined for any other call. */
export function subjectOf({ tool, use, arguments: given }: CallFacts): Subject | undefined {
  if (!isJsonObject(given)) return undefined;
  if (/\.(run|shell)$/.test(use ?? tool)) {
    const { command, ...rest } = given;
    const text = commandLine(command);
    return text ? { kind: "command", text, rest } : undefined;
  }
  const { path, ...rest } = given;
  const isOfFile = /\.(read|search|edit)$/.test(use ?? tool) && typeof path === "string" && path !== "";
  return isOfFile ? { kind: "path", text: path, rest } : undefined;
}

/** A list is a program and its arguments, which no shell reads, so each is quoted as one word. */
function commandLine(command: Json | undefined): string | undefined {
  if (typeof command === "string") return command;
  const isWords = Array.isArray(command) && command.every((word) => typeof word === "string");
  return isWords ? command.map(quoteForShell).join(" ") : undefined;
}

export interface CommandOutput {
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Undefined unless the result is a confined command's and holds nothing else. */
export function outputOf(result: Json | undefined): CommandOutput | undefined {
  if (!isJsonObject(result) || Object.keys(result).length !== 3) return undefined;
  const { exit_code: exitCode, stdout, stderr } = result;
  const fits = typeof exitCode === "number" && typeof stdout === "string" && typeof stderr === "string";
  return fits ? { exitCode, stdout, stderr } : undefined;
}

/** Such as "replaces 2 lines with 3 lines". */
export function describeEdit({ action, before = "", after = "" }: FileEdit): string {
  const lines = (text: string) => counted(text ? text.replace(/\n$/, "").split("\n").length : 0, "line");
  if (action === "delete") return "deletes the file";
  if (action === "move") return `moves the file to ${after}`;
  if (action === "write") return `writes the whole file, ${lines(after)}`;
  return `replaces ${lines(before)} with ${lines(after)}${action === "replace_all" ? ", at every match" : ""}`;
}
