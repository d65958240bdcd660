import type { Command } from "commander";
import { accountsIn } from "../../app/accounts.js";
import { messageOf, PawlError } from "../../common/errors.js";
import { getEntry } from "../../common/json.js";
import { printable } from "../../common/printable.js";
import { openLedger } from "../../ledger/index.js";
import { standaloneRedactor } from "../../setup/redactor.js";
import { mayUseOAuth } from "../../tools/index.js";
import { loadWorkflow, type Workflow } from "../../workflow/index.js";
import type { HttpServer, Server } from "../../workflow/model.js";
import { suggest } from "../../workflow/nearest.js";
import { openInBrowser } from "../browser.js";
import { addCommand, type CommonOptions, collect } from "../command.js";
import { wholeNumber } from "../option-values.js";
import { print, printJson } from "../output.js";

interface LoginOptions extends CommonOptions {
  readonly scope?: readonly string[];
  readonly port?: number;
  readonly browser: boolean;
}

const ARGUMENTS = { server: "its name under servers" };

export function register(program: Command): void {
  addCommand(program, "login <workflow> <server>", {
    summary: "sign in to a hosted server with OAuth",
    details: "The tokens are kept encrypted in the ledger, for every process that serves the workflow from it.",
    arguments: ARGUMENTS,
    example: "pawl login workflow.yaml crm",
  })
    .option("--scope <scope>", "ask for this scope too; may be repeated", collect)
    .option(
      "--port <port>",
      "where the browser comes back to on 127.0.0.1 (default: any free one)",
      wholeNumber(1, 65535),
    )
    .option("--no-browser", "only print the address to open")
    .action(login);
  addCommand(program, "logout <workflow> <server>", {
    summary: "forget the login to a hosted server",
    arguments: ARGUMENTS,
    example: "pawl logout workflow.yaml crm",
  }).action(logout);
}

async function login(path: string, name: string, options: LoginOptions): Promise<void> {
  const workflow = await loadWorkflow(path);
  const server = serverToSignInTo(workflow, name);
  const show = (url: string) => {
    console.error(`Open this address to sign in to ${name}:\n${url}`);
    if (options.browser) openInBrowser(url);
  };
  const { signIn } = await import("../../tools/oauth/sign-in.js");
  const redactor = standaloneRedactor(workflow);
  const ledger = await openLedger(options.ledger);
  try {
    const accounts = accountsIn(ledger, workflow, redactor.addCredential);
    const moreScopes = (options.scope ?? []).flatMap((scope) => scope.split(" "));
    const { authority, scopes } = await signIn({ name, server, accounts, moreScopes, port: options.port, show });
    if (options.json) printJson({ server: name, issuer: authority.issuer, scopes });
    else print(printable(`Signed in to ${name} through ${authority.issuer}.`));
  } catch (cause) {
    if (cause instanceof PawlError) throw cause;
    throw new PawlError("refused", `Could not sign in to ${name}. ${redactor.maskText(messageOf(cause))}`, { cause });
  } finally {
    await ledger.close();
  }
}

async function logout(path: string, name: string, options: CommonOptions): Promise<void> {
  const workflow = await loadWorkflow(path);
  const ledger = await openLedger(options.ledger);
  const forgotten = await ledger.logins.forget({ workflow: workflow.name, server: name }).finally(() => ledger.close());
  // Only now, so that a login can be forgotten after its server has left the file.
  if (!forgotten) serverNamed(workflow, name);
  if (options.json) printJson({ server: name, forgotten });
  else print(printable(forgotten ? `Forgot the login to ${name}.` : `There was no login to ${name}.`));
}

function serverNamed({ servers }: Workflow, name: string): Server {
  const server = getEntry(servers, name);
  if (server) return server;
  const hint = suggest(name, Object.keys(servers), "servers");
  throw new PawlError("invalid_input", `The workflow has no server "${name}".`, { hint });
}

function serverToSignInTo(workflow: Workflow, name: string): HttpServer {
  const server = serverNamed(workflow, name);
  const needsNone = (reason: string, hint: string) =>
    new PawlError("invalid_input", `The server "${name}" takes no login, because ${reason}.`, { hint });
  if (server.type === "stdio") throw needsNone("Pawl starts it", 'Give it its credentials in "env".');
  if (!mayUseOAuth(server))
    throw needsNone("it has an Authorization header", 'Take that out of "headers" to use OAuth.');
  if (server.oauth?.grant === "client_credentials") {
    throw needsNone("it uses client credentials", 'Take out "oauth.grant" to sign in as a user.');
  }
  return server;
}
