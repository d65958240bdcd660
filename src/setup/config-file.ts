import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, realpath, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
// The package's main file finds its parts at run time, which a bundle can't follow.
import * as jsonc from "jsonc-parser/lib/esm/main.js";
import * as toml from "smol-toml";
import { PawlError } from "../common/errors.js";
import { isJsonObject, type JsonObject, objectOf } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { readText } from "../workflow/source/read-text.js";
import { failToWrite, replaceFile } from "./files.js";

/** A client's config: TOML, or JSON with comments and trailing commas. */
export interface ConfigFile {
  readonly path: string;
  readonly text: string;
}

const isToml = (path: string) => path.toLowerCase().endsWith(".toml");

export async function readConfig(path: string): Promise<ConfigFile> {
  return { path, text: await readText(path, LIMITS.generatedFileBytes) };
}

/** Changes to several configs. None is written until all have been worked out. */
export class ConfigEdits {
  readonly #changed = new Map<string, ConfigFile>();

  /** The file with the changes so far. A missing one is empty. */
  async read(path: string): Promise<ConfigFile> {
    return this.#changed.get(path) ?? (existsSync(path) ? readConfig(path) : { path, text: "" });
  }

  async change(path: string, edit: (file: ConfigFile) => string): Promise<void> {
    const file = await this.read(path);
    const text = edit(file);
    if (text !== file.text) this.#changed.set(path, { path, text });
  }

  /** Returns the backup of each file that changed. */
  async save(): Promise<Map<string, string | null>> {
    const backups = new Map<string, string | null>();
    for (const file of this.#changed.values()) backups.set(file.path, await saveConfig(file));
    return backups;
  }
}

/** Returns the path of the backup, or null when the file is new. */
async function saveConfig({ path, text }: ConfigFile): Promise<string | null> {
  try {
    await mkdir(dirname(path), { recursive: true });
    const backup = existsSync(path) ? await backUp(path) : null;
    // A config is often a link into a folder of dotfiles, and an entry may hold secrets.
    const [target, mode] = backup ? [await realpath(path), (await stat(path)).mode] : [path, 0o600];
    await replaceFile(target, text, mode);
    return backup;
  } catch (cause) {
    failToWrite(path, cause, "Check that you may write there, or add --print and paste the entry yourself.");
  }
}

async function backUp(path: string): Promise<string> {
  let backup = `${path}.bak`;
  for (let count = 2; existsSync(backup); count++) backup = `${path}.${count}.bak`;
  await copyFile(path, backup, constants.COPYFILE_EXCL);
  return backup;
}

export function parseConfig({ path, text }: ConfigFile): JsonObject {
  // The parsers' own messages quote the file, which holds secrets.
  const broken = (line: number, why: string) =>
    new PawlError("invalid_input", `${path}:${line} can't be read: ${why}.`, {
      hint: "Mend that line, and try again.",
    });
  if (isToml(path)) {
    try {
      return JSON.parse(JSON.stringify(toml.parse(text))) as JsonObject;
    } catch (error) {
      throw broken(error instanceof toml.TomlError ? error.line : 1, "it is not valid TOML");
    }
  }
  const errors: jsonc.ParseError[] = [];
  const data: unknown = jsonc.parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [first] = errors;
  if (first) throw broken(text.slice(0, first.offset).split("\n").length, "it is not valid JSON");
  if (!isJsonObject(data)) throw broken(1, "it is not a JSON object");
  return data;
}

/** The file's text with one entry added or replaced, and all else as it was. */
export function withEntry(file: ConfigFile, key: string, name: string, entry: JsonObject): string {
  const before = parseConfig(file);
  const servers = before[key] ?? {};
  if (isJsonObject(servers)) {
    const text = (isToml(file.path) ? editToml : editJson)(file.text, [key, name], entry);
    if (readsAs({ ...file, text }, { ...before, [key]: { ...servers, [name]: entry } })) return text;
  }
  throw new PawlError("invalid_input", `The ${key} of ${file.path} is written in a way that pawl can't add to.`, {
    hint: "Add --print, and put the entry there yourself.",
  });
}

export function withoutEntry(file: ConfigFile, key: string, name: string): string {
  const { [key]: servers, ...rest } = parseConfig(file);
  const { [name]: _, ...others } = objectOf(servers);
  const text = isToml(file.path) ? withoutTable(file.text, [key, name]) : without(file.text, [key, name]);
  const isAsMeant = readsAs({ ...file, text }, { ...rest, [key]: others });
  if (isAsMeant || (Object.keys(others).length === 0 && readsAs({ ...file, text }, rest))) return text;
  throw new PawlError("invalid_input", `The ${key} of ${file.path} is written in a way that pawl can't edit.`, {
    hint: `Take "${name}" out yourself.`,
  });
}

/** JSON with one more item at the end of a list, which is made if it is missing. */
export function withItem(text: string, list: jsonc.JSONPath, item: JsonObject): string {
  return editJson(text, [...list, -1], item);
}

/**
 * JSON without a value, and without the lists and objects that held nothing else. The library's own removal would take
 * the neighbours' comments too.
 */
export function without(text: string, path: jsonc.JSONPath): string {
  const root = jsonc.parseTree(text, [], { allowTrailingComma: true });
  let node = root && jsonc.findNodeAtLocation(root, path);
  const isOnlyChild = ({ parent }: jsonc.Node) => parent?.type === "property" || parent?.children?.length === 1;
  while (node?.parent && node.parent !== root && isOnlyChild(node)) node = node.parent;
  if (!node) return text;

  const commaAfter = ({ offset, length }: jsonc.Node) => {
    const scanner = jsonc.createScanner(text, true);
    scanner.setPosition(offset + length);
    scanner.scan();
    const at = scanner.getTokenOffset();
    return text[at] === "," ? { offset: at, length: 1, content: "" } : undefined;
  };
  const siblings = node.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const comma = commaAfter(node) ?? (previous && commaAfter(previous));
  const end = node.offset + node.length;
  // The line break before it may end a comment, so that goes only if another follows.
  const isWholeLine = /^,?\r?\n/.test(text.slice(end, end + 3));
  const offset = isWholeLine ? text.slice(0, node.offset).trimEnd().length : node.offset;
  return jsonc.applyEdits(text, [{ offset, length: end - offset, content: "" }, ...(comma ? [comma] : [])]);
}

function readsAs(file: ConfigFile, expected: JsonObject): boolean {
  try {
    return isDeepStrictEqual(parseConfig(file), expected);
  } catch {
    return false;
  }
}

const eolOf = (text: string) => (text.includes("\r\n") ? "\r\n" : "\n");

function editJson(text: string, path: jsonc.JSONPath, entry: JsonObject): string {
  const eol = eolOf(text);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { eol, insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
  // An entry added last would come between its neighbour and that one's comment.
  const edited = jsonc.applyEdits(
    text,
    jsonc.modify(text, path, entry, { formattingOptions, getInsertionIndex: () => 0 }),
  );
  return edited.endsWith("\n") ? edited : `${edited}${eol}`;
}

/** No TOML library here keeps comments, so the old table is cut out by its lines, and the callers check the outcome. */
function withoutTable(text: string, [key, name]: [string, string]): string {
  let isOurs = false;
  const kept = text.split(/(?<=\n)/).filter((line) => {
    const table = /^\s*\[+([^\]]*)\]+\s*(#.*)?\s*$/.exec(line)?.[1]?.replaceAll(/["'\s]/g, "");
    if (table !== undefined) isOurs = `${table}.`.startsWith(`${key}.${name}.`);
    return !isOurs || line.trimStart().startsWith("#");
  });
  return kept.join("");
}

function editToml(text: string, [key, name]: [string, string], entry: JsonObject): string {
  const eol = eolOf(text);
  const added = toml
    .stringify({ [key]: { [name]: entry } })
    .trimEnd()
    .replaceAll("\n", eol);
  return `${[withoutTable(text, [key, name]).trimEnd(), added].filter(Boolean).join(eol + eol)}${eol}`;
}
