import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import type { JsonObject } from "../common/json.js";
import { readText } from "../workflow/source/read-text.js";
import type { Endpoint, Program } from "./entries.js";
import { type Secrets, variableName } from "./secrets.js";
import type { Source } from "./source.js";

interface Importing extends Pick<Source, "project" | "expandsBareNames"> {
  /** The server's name in the workflow. */
  readonly name: string;
  readonly secrets: Secrets;
}

const PLAIN_HEADER = /^(accept|content-type|user-agent)$/i;

/** A client's entry as a workflow's server, with each secret replaced by a `${VAR}`. */
export async function importServer(launch: Program | Endpoint, importing: Importing): Promise<JsonObject> {
  return "url" in launch ? importEndpoint(launch, importing) : importProgram(launch, importing);
}

function importEndpoint({ url, headers, transport, oauth }: Endpoint, importing: Importing): JsonObject {
  const { name, secrets } = importing;
  const convert = (text: string, key: string, label: string) =>
    secrets.hideWithin(translate(text, importing), { key, label: `${name}_${label}` });
  const imported = Object.entries(headers).map(([header, text]) => {
    const key = PLAIN_HEADER.test(header) ? header : "secret";
    return [header, convert(text, key, header)];
  });
  const client = {
    ...(oauth.clientId && { client_id: translate(oauth.clientId, importing) }),
    ...(oauth.clientSecret && { client_secret: convert(oauth.clientSecret, "secret", "client_secret") }),
    ...(oauth.scopes.length > 0 && { scopes: oauth.scopes }),
  };
  const hasOwnToken = Object.keys(headers).some((header) => /^authorization$/i.test(header));
  return {
    ...(transport === "sse" && { type: "sse" }),
    url: convert(url, "url", "key"),
    ...(imported.length > 0 && { headers: Object.fromEntries(imported) }),
    ...(Object.keys(client).length > 0 && !hasOwnToken && { oauth: client }),
  };
}

async function importProgram(program: Program, importing: Importing): Promise<JsonObject> {
  const { name, project, secrets } = importing;
  const { command, args, env, envFile, cwd } = program;
  const convert = (text: string, key: string, label = `${name}_${key || "secret"}`) =>
    secrets.hideWithin(translate(text, importing), { key, label });

  // Such a file is kept out of version control, so none of its values is copied.
  const fromFile = envFile ? parseEnv(await readText(resolve(project, translate(envFile, importing)))) : {};
  const settings = [
    ...Object.entries(fromFile).map(([key, text]) => [key, text ? secrets.hide(text, key) : ""]),
    ...Object.entries(env).map(([key, text]) => [key, convert(text, key, key)]),
  ];
  // A workflow starts its servers in its own folder, which a path relative to the project would miss.
  const isInProject = (word: string) => !isAbsolute(word) && existsSync(resolve(project, word));
  const folder = cwd ? convert(cwd, "cwd") : [command, ...args].some(isInProject) && ".";
  return {
    command: convert(command, "command"),
    args: args.map((text, index) => convert(text, flagOf(text, args[index - 1]))),
    ...(settings.length > 0 && { env: Object.fromEntries(settings) }),
    ...(folder && { cwd: folder.includes("${") ? folder : resolve(project, folder) }),
  };
}

/** The name of the flag whose value this argument is, or "". */
function flagOf(argument: string, before = ""): string {
  return argument.startsWith("-") ? "" : (/^-+([\w-]+)$/.exec(before)?.[1] ?? "");
}

/** Fills in an editor's own variables, and writes the clients' references to the environment as `${VAR}`. */
function translate(text: string, { project, expandsBareNames }: Importing): string {
  const known = new Map([
    ["workspaceFolder", project],
    ["workspaceFolderBasename", basename(project)],
    ["userHome", homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  // Gemini CLI leaves the name of an unset variable as it is, which may be part of a password.
  const isBareReference = (variable: string) => expandsBareNames && process.env[variable] !== undefined;
  return text
    .replaceAll(/\$([A-Za-z_]\w*)/g, (whole, variable) => (isBareReference(variable) ? `\${${variable}}` : whole))
    .replace(/(?<=^|^Bearer )\$([A-Za-z_]\w*)$/, (_, variable) => `\${${variable}}`)
    .replaceAll(/\$\{env:(\w+)\}/g, (_, variable) => `\${${variable}}`)
    .replaceAll(/\$\{input:([^}]+)\}/g, (_, input) => `\${${variableName(input)}}`)
    .replaceAll(/\$\{([^}]+)\}/g, (whole, variable) => known.get(variable) ?? whole);
}
