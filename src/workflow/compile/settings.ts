import { resolve } from "node:path";
import { isBuiltInType } from "../built-in.js";
import type { Findings, Path } from "../findings.js";
import type { WrittenFile } from "../format/file.js";
import type { Model, OAuthSettings, Server, Workflow } from "../model.js";
import { compileClientServer } from "./client.js";
import { compileEach, compileEntries, refuseKeys } from "./context.js";
import { Credentials } from "./credentials.js";
import type { Environment, Expanded } from "./environment.js";
import { relayedKinds } from "./relayed.js";
import { compileShellServer, SHELL_KEYS } from "./shell.js";

type WrittenServer = NonNullable<WrittenFile["servers"]>[string];
type WrittenModel = NonNullable<WrittenFile["models"]>[string];

/** The part of a workflow that depends on the machine, and that the ledger never keeps. */
export type Settings = Pick<Workflow, "servers" | "shells" | "client" | "models" | "module" | "credentials">;

export interface Machine {
  readonly directory: string;
  readonly environment: Environment;
}

type Setup = Machine & { readonly findings: Findings; readonly credentials: Credentials };

export function compileSettings(written: WrittenFile, machine: Machine, findings: Findings): Settings {
  const setup = { ...machine, findings, credentials: new Credentials() };
  const servers = compileEntries(written.servers, ["servers"], (server, at, name) => {
    if (name === "local" || !/^[\w-]+$/.test(name)) {
      const hint = "Use letters, digits, _ and -. The name local stands for the module's tools.";
      findings.error("invalid_name", at, `a server can't be called "${name}"`, { hint, onKey: true });
    }
    if (server.type !== "shell") {
      refuseKeys(server, SHELL_KEYS, at, setup, {
        reason: "is for a shell",
        hint: "Put it on a server of type: shell.",
      });
    }
    if (isBuiltInType(server.type)) return undefined;
    const isHttp = server.type ? server.type !== "stdio" : server.url !== undefined;
    const transport = isHttp ? httpServer(server, at, setup) : stdioServer(server, at, setup);
    const relays = [...new Set(relayedKinds(written, name)), ...(server.instructions ? ["instructions" as const] : [])];
    return { ...transport, relays, trustsErrors: server.trust_errors, roots: compileRoots(server, at, setup) };
  });
  const shells = compileEntries(written.servers, ["servers"], (server, at) =>
    server.type === "shell"
      ? { ...compileShellServer(server, at, setup), env: compileEnv(server, at, setup) }
      : undefined,
  );
  const models = compileEntries(written.models, ["models"], (model, at) => compileModel(model, at, setup));
  setup.credentials.fromEnvironment(machine.environment.taken);
  return {
    servers: Object.fromEntries(servers),
    shells: Object.fromEntries(shells),
    client: compileClientServer(written, setup),
    models: Object.fromEntries(models),
    module: written.module && resolve(machine.directory, written.module),
    credentials: setup.credentials.all,
  };
}

const ONE_KIND = "A server has either command, args, env and cwd, or url, headers and oauth.";

function stdioServer(written: WrittenServer, at: Path, setup: Setup): Server {
  const { environment, credentials, findings } = setup;
  refuseKeys(written, ["url", "headers", "oauth"], at, setup, { reason: "is for HTTP servers", hint: ONE_KIND });
  if (written.command === undefined) {
    findings.error("missing_key", [...at, "command"], "a server needs a command or a url", { hint: ONE_KIND });
  }
  let flag = "";
  const args = compileEach(written.args, [...at, "args"], (argument, argumentAt) => {
    const expanded = environment.expand(argument, argumentAt);
    const isFlag = expanded.text.startsWith("-");
    credentials.fromSetting(isFlag ? "" : flag, expanded);
    flag = isFlag && !expanded.text.includes("=") ? expanded.text : "";
    return expanded.text;
  });
  return {
    type: "stdio",
    command: environment.expand(written.command ?? "", [...at, "command"]).text,
    args,
    env: compileEnv(written, at, setup),
    cwd: resolve(setup.directory, environment.expand(written.cwd ?? ".", [...at, "cwd"]).text),
  };
}

function compileEnv(written: WrittenServer, at: Path, { environment, credentials }: Setup): Record<string, string> {
  const env = compileEntries(written.env, [...at, "env"], (setting, settingAt, name) => {
    const expanded = environment.expand(setting, settingAt);
    credentials.fromEnv(name, expanded);
    return expanded.text;
  });
  return Object.fromEntries(env);
}

function httpServer(written: WrittenServer, at: Path, setup: Setup): Server {
  const why = { reason: "is for servers that pawl starts", hint: ONE_KIND };
  refuseKeys(written, ["command", "args", "env", "cwd"], at, setup, why);
  const headers = compileEntries(written.headers, [...at, "headers"], (header, headerAt, name) => {
    const expanded = setup.environment.expand(header, headerAt);
    setup.credentials.fromHeader(name, expanded);
    checkHeader(expanded, headerAt, setup);
    return expanded.text;
  });
  return {
    type: written.type === "sse" ? "sse" : "http",
    url: address(written.url, [...at, "url"], setup),
    headers: Object.fromEntries(headers),
    oauth: compileOAuth(written, [...at, "oauth"], setup),
  };
}

function compileOAuth({ oauth, headers = {} }: WrittenServer, at: Path, setup: Setup): OAuthSettings | undefined {
  if (oauth === undefined) return undefined;
  const { environment, credentials, findings } = setup;
  if (Object.keys(headers).some((name) => /^authorization$/i.test(name))) {
    const hint = "Take one of them out.";
    findings.error("misplaced_key", at, '"oauth" can\'t go with an Authorization header', { hint, onKey: true });
  }
  const { grant = "authorization_code", client_id: id, client_secret: secret, scopes, issuer } = oauth;
  if (grant === "client_credentials" && secret === undefined) {
    findings.error("missing_key", at, 'client_credentials needs the key "client_secret"');
  }
  if (id === undefined && secret !== undefined)
    findings.error("missing_key", at, 'client_secret needs the key "client_id"');

  const expand = (key: string, written?: string | number | boolean) =>
    written === undefined ? undefined : environment.expand(written, [...at, key]);
  const clientSecret = expand("client_secret", secret);
  if (clientSecret) credentials.fromHeader("client_secret", clientSecret);
  return {
    grant,
    clientId: expand("client_id", id)?.text,
    clientSecret: clientSecret?.text,
    scopes:
      scopes && compileEach(scopes, [...at, "scopes"], (scope, scopeAt) => environment.expand(scope, scopeAt).text),
    issuer: issuer && address(issuer, [...at, "issuer"], setup),
  };
}

function compileRoots({ roots }: WrittenServer, at: Path, setup: Setup): string[] | undefined {
  if (roots === undefined) return undefined;
  return compileEach(roots, [...at, "roots"], (root, rootAt) => {
    const { text } = setup.environment.expand(root, rootAt);
    // An empty path would resolve to the workflow's whole folder.
    if (text === "" || /^(~|\w+:\/\/)/.test(text)) {
      const hint = "Write a path, absolute or from this file's folder. For your home folder, write ${HOME}.";
      setup.findings.error("invalid_value", rootAt, "a root must be the path of a folder", { hint });
    }
    return resolve(setup.directory, text);
  });
}

function compileModel(written: WrittenModel, at: Path, setup: Setup): Model {
  const { provider = "anthropic", url, model = "", api_key: writtenKey = "" } = written;
  const key = setup.environment.expand(writtenKey, [...at, "api_key"]);
  setup.credentials.fromHeader("api_key", key);
  checkHeader(key, [...at, "api_key"], setup);
  return {
    provider,
    model: setup.environment.expand(model, [...at, "model"]).text,
    url: url === undefined && provider !== "openai-compatible" ? undefined : address(url, [...at, "url"], setup),
    apiKey: key.text || undefined,
  };
}

/** `fetch` would refuse such a value with an error that quotes it. */
function checkHeader({ text }: Expanded, at: Path, { findings }: Setup): void {
  if (!/[\r\n\0]/.test(text.trim())) return;
  findings.error("invalid_value", at, "this goes in an HTTP header, so it must be one line");
}

function address(written: string | undefined, at: Path, { environment, credentials, findings }: Setup): string {
  const hint = "Write the whole address, such as http://127.0.0.1:8080/v1.";
  if (written === undefined) {
    findings.error("missing_key", at, `${at.slice(0, -1).join(".")} needs the key "url"`, { hint });
    return "";
  }
  const url = environment.expand(written, at);
  credentials.fromSetting("url", url);
  if (url.isComplete && !(/^https?:\/\//i.test(url.text) && URL.canParse(url.text))) {
    findings.error("invalid_value", at, `${at.at(-1)} must be an http or https address`, { hint });
  }
  return url.text;
}
