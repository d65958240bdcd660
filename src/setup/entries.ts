import { isJsonObject, type Json, type JsonObject } from "../common/json.js";

/** One server in a client's config. The ways in which clients spell the same thing end here. */
export interface Entry {
  readonly name: string;
  /** As it stands in the file. */
  readonly written: JsonObject;
  /** Undefined where the client itself supplies the server, as for a Zed extension. */
  readonly launch: Program | Endpoint | undefined;
  readonly isEnabled: boolean;
  /** Whether it starts `pawl serve`. */
  readonly isPawl: boolean;
  /** Whether the user lets the model have this tool of the server. */
  allows(tool: string): boolean;
}

export interface Program {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly envFile?: string;
  readonly cwd?: string;
}

export interface Endpoint {
  readonly url: string;
  readonly isSse: boolean;
  readonly headers: Readonly<Record<string, string>>;
}

const objectOf = (value?: Json) => (isJsonObject(value) ? value : {});
const listOf = (value?: Json) => (Array.isArray(value) ? value : []);
const textOf = (value?: Json) => (typeof value === "string" && value !== "" ? value : undefined);
const textsOf = (value: Json | undefined, toText: (text: string) => string = String) =>
  Object.fromEntries(Object.entries(objectOf(value)).map(([key, text]) => [key, toText(String(text))]));
const reference = (variable: string) => `\${${variable}}`;

/** The servers that a parsed config lists under `key`. */
export function entriesOf(config: JsonObject, key: string): Entry[] {
  return Object.entries(objectOf(config[key])).flatMap(([name, written]) => {
    if (!isJsonObject(written)) return [];
    const launch = endpointOf(written) ?? programOf(written);
    const isEnabled = !written.disabled && written.enabled !== false && isServerAllowed(config, name);
    const allows = (tool: string) => isToolAllowed(written, tool) && !isToolExcluded(config, name, tool);
    return [{ name, written, launch, isEnabled, isPawl: startsPawl(launch), allows }];
  });
}

/** `httpUrl` is Gemini CLI's, and the keys in snake case are Codex's. */
function endpointOf(written: JsonObject): Endpoint | undefined {
  const url = textOf(written.httpUrl) ?? textOf(written.url);
  if (url === undefined) return undefined;
  const bearer = textOf(written.bearer_token_env_var);
  const headers = {
    ...textsOf(written.headers ?? written.http_headers),
    ...textsOf(written.env_http_headers, reference),
    ...(bearer && { Authorization: `Bearer ${reference(bearer)}` }),
  };
  return { url, headers, isSse: [written.type, written.transport].includes("sse") };
}

function programOf(written: JsonObject): Program | undefined {
  // Zed once kept the program in an object of its own.
  if (isJsonObject(written.command)) return programOf({ ...written.command, command: written.command.path ?? null });
  const command = textOf(written.command);
  if (command === undefined) return undefined;
  // Codex names the variables that it passes on, each alone or as `{name, source}`.
  const passedOn = listOf(written.env_vars).map((item) => String(isJsonObject(item) ? item.name : item));
  const env = { ...Object.fromEntries(passedOn.map((name) => [name, reference(name)])), ...textsOf(written.env) };
  const args = listOf(written.args).map(String);
  return { command, args, env, envFile: textOf(written.envFile), cwd: textOf(written.cwd) };
}

function startsPawl(launch: Entry["launch"]): boolean {
  const words = launch && "command" in launch ? [launch.command, ...launch.args] : [];
  return words.some((word, index) => /pawl(-mcp)?(@\S+|\.js|\.cmd)?$/.test(word) && words[index + 1] === "serve");
}

/** Gemini CLI's `includeTools` and `excludeTools`, Codex's pair of the same meaning, and others' `disabledTools`. */
function isToolAllowed(written: JsonObject, tool: string): boolean {
  if ([written.excludeTools, written.disabled_tools, written.disabledTools].flat().includes(tool)) return false;
  const only = written.includeTools ?? written.enabled_tools;
  return !only || listOf(only).some((name) => name === tool || String(name).startsWith(`${tool}(`));
}

/** Gemini CLI can also turn a server off from outside its entry. An empty `allowed` allows all. */
function isServerAllowed(config: JsonObject, server: string): boolean {
  const { allowed, excluded } = objectOf(config.mcp);
  return !listOf(excluded).includes(server) && (listOf(allowed).length === 0 || listOf(allowed).includes(server));
}

/** And a tool too, by its own name or by either of the longer names that its versions have used. */
function isToolExcluded(config: JsonObject, server: string, tool: string): boolean {
  const excluded = [objectOf(config.tools).exclude, config.excludeTools].flat();
  return [tool, `${server}__${tool}`, `mcp_${server}_${tool}`].some((name) => excluded.includes(name));
}
