import { arrayOf, isJsonObject, type Json, type JsonObject, objectOf, toText } from "../common/json.js";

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
  /** The workflow that it gives to `pawl serve`. */
  readonly serves: string | undefined;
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
  /** Undefined where the entry does not say. Clients then try Streamable HTTP, and SSE after it. */
  readonly transport: "http" | "sse" | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth: { readonly clientId?: string; readonly clientSecret?: string; readonly scopes: string[] };
}

const textOf = (value?: Json) => (typeof value === "string" && value !== "" ? value : undefined);
const textsOf = (value: Json | undefined, convert: (text: string) => string = String) =>
  Object.fromEntries(
    Object.entries(objectOf(value)).flatMap(([key, one]) => (one === null ? [] : [[key, convert(toText(one))]])),
  );
const reference = (variable: string) => `\${${variable}}`;

/** The entries in a map of servers. `settings` are the configs that may turn a server or a tool off from outside. */
export function entriesOf(servers: Json | undefined, settings: readonly JsonObject[]): Entry[] {
  return Object.entries(objectOf(servers)).flatMap(([name, written]) => {
    if (!isJsonObject(written)) return [];
    const launch = endpointOf(written) ?? programOf(written);
    const isEnabled =
      !written.disabled && written.enabled !== false && settings.every((config) => isServerAllowed(config, name));
    const allows = (tool: string) =>
      isToolAllowed(written, tool) && !settings.some((config) => isToolExcluded(config, name, tool));
    const serves = workflowOf(launch);
    return [{ name, written, launch, isEnabled, isPawl: serves !== undefined, serves, allows }];
  });
}

/** `httpUrl` is Gemini CLI's, `serverUrl` is Windsurf's, and the keys in snake case are Codex's. */
function endpointOf(written: JsonObject): Endpoint | undefined {
  const url = textOf(written.httpUrl) ?? textOf(written.serverUrl) ?? textOf(written.url);
  if (url === undefined) return undefined;
  const bearer = textOf(written.bearer_token_env_var);
  const headers = {
    ...textsOf(written.headers ?? written.http_headers),
    ...textsOf(written.env_http_headers, reference),
    ...(bearer && { Authorization: `Bearer ${reference(bearer)}` }),
  };
  const type = written.httpUrl ? "http" : textOf(written.type ?? written.transport ?? written.transportType);
  const transport = type === "sse" ? "sse" : /http/i.test(type ?? "") ? "http" : undefined;
  return { url, headers, transport, oauth: oauthOf(written) };
}

/** Cursor has `auth` with keys in capitals, and Codex has `scopes` in the entry itself. */
function oauthOf(written: JsonObject): Endpoint["oauth"] {
  const oauth = objectOf(written.oauth ?? written.auth);
  const scopes = oauth.scopes ?? written.scopes;
  return {
    clientId: textOf(oauth.clientId ?? oauth.CLIENT_ID),
    clientSecret: textOf(oauth.clientSecret ?? oauth.CLIENT_SECRET),
    scopes: textOf(scopes)?.split(" ") ?? arrayOf(scopes).map(String),
  };
}

function programOf(written: JsonObject): Program | undefined {
  // Zed once kept the program in an object of its own.
  if (isJsonObject(written.command)) return programOf({ ...written.command, command: written.command.path ?? null });
  // opencode has the program and its arguments in one list.
  if (Array.isArray(written.command)) {
    const [command = null, ...args] = written.command;
    return programOf({ command, args, env: written.environment ?? {} });
  }
  const command = textOf(written.command);
  if (command === undefined) return undefined;
  // Codex names the variables that it passes on, each alone or as `{name, source}`.
  const passedOn = arrayOf(written.env_vars).map((item) => String(isJsonObject(item) ? item.name : item));
  const env = { ...Object.fromEntries(passedOn.map((name) => [name, reference(name)])), ...textsOf(written.env) };
  const args = arrayOf(written.args).map(toText);
  return { command, args, env, envFile: textOf(written.envFile), cwd: textOf(written.cwd) };
}

function workflowOf(launch: Entry["launch"]): string | undefined {
  const words = launch && "command" in launch ? [launch.command, ...launch.args] : [];
  const at = words.findIndex(
    (word, index) => /pawl(-mcp)?(@\S+|\.js|\.cmd)?$/.test(word) && words[index + 1] === "serve",
  );
  return at < 0 ? undefined : (words[at + 2] ?? "");
}

/** Gemini CLI's `includeTools` and `excludeTools`, Codex's pair of the same meaning, and others' `disabledTools`. */
function isToolAllowed(written: JsonObject, tool: string): boolean {
  if ([written.excludeTools, written.disabled_tools, written.disabledTools].flat().includes(tool)) return false;
  const only = written.includeTools ?? written.enabled_tools;
  return !only || arrayOf(only).some((name) => name === tool || String(name).startsWith(`${tool}(`));
}

/** Claude Code and Gemini CLI can also turn a server off from outside its entry. An empty `allowed` allows all. */
function isServerAllowed(config: JsonObject, server: string): boolean {
  if (arrayOf(config.disabledMcpServers).includes(server)) return false;
  const { allowed, excluded } = objectOf(config.mcp);
  return !arrayOf(excluded).includes(server) && (arrayOf(allowed).length === 0 || arrayOf(allowed).includes(server));
}

/** And a tool too, by its own name or by either of the longer names that its versions have used. */
function isToolExcluded(config: JsonObject, server: string, tool: string): boolean {
  const excluded = [objectOf(config.tools).exclude, config.excludeTools].flat();
  return [tool, `${server}__${tool}`, `mcp_${server}_${tool}`].some((name) => excluded.includes(name));
}
