import type { Server } from "../../workflow/model.js";
import type { Surroundings } from "../source.js";
import { mayUseOAuth } from "./accounts.js";
import { configuredClient } from "./login.js";
import type { Authorizer } from "./types.js";

/** Undefined for a server that can't use OAuth. The SDK's OAuth client is loaded only when a token must be fetched. */
export async function loadAuthorizer(
  name: string,
  server: Server,
  { accounts, clock }: Surroundings,
  onLogin: () => void,
): Promise<Authorizer | undefined> {
  if (!accounts || !mayUseOAuth(server)) return undefined;
  const client = configuredClient(server);
  if (client && server.oauth?.grant === "client_credentials") {
    const { ClientAuthorizer } = await import("./client-authorizer.js");
    return new ClientAuthorizer({ server, client, accounts, clock });
  }
  const { UserAuthorizer } = await import("./user-authorizer.js");
  return new UserAuthorizer({ name, server, accounts, clock, onLogin });
}
