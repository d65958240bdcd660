import type { LoginKey, LoginStore } from "../../common/logins.js";
import type { HttpServer, Server } from "../../workflow/model.js";

/** What signing in to a workflow's servers needs from outside. */
export interface Accounts {
  readonly workflow: { readonly name: string; readonly path: string | undefined };
  readonly store: LoginStore;
  /** What `pawl login` must be given as `--ledger` to reach `store`, unless that is the default. */
  readonly ledgerPath: string | undefined;
  /** Has a secret masked from now on. */
  addCredential(text: string): void;
}

/** A server that has its own Authorization header is left to that. */
export function mayUseOAuth(server: Server): server is Server & HttpServer {
  return server.type !== "stdio" && !Object.keys(server.headers).some((name) => /^authorization$/i.test(name));
}

export function loginKey({ workflow }: Accounts, name: string, { url, oauth }: HttpServer): LoginKey {
  const audience = JSON.stringify([new URL(url).href, oauth?.clientId, oauth?.issuer]);
  return { workflow: workflow.name, server: name, audience };
}

export function loginCommand({ workflow, ledgerPath }: Accounts, name: string, scope?: string): string {
  const words = ["pawl", "login", workflow.path ?? "WORKFLOW", name];
  // The server chose this text, and someone may paste it into a shell.
  if (scope) words.push("--scope", /^[\w:./@ -]+$/.test(scope) ? scope : "SCOPE");
  if (ledgerPath) words.push("--ledger", ledgerPath);
  return words.map((word) => (/^[\w:./\\@-]+$/.test(word) ? word : `"${word}"`)).join(" ");
}
