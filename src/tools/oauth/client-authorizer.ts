import type { Clock } from "../../common/clock.js";
import { messageOf } from "../../common/errors.js";
import type { HttpServer } from "../../workflow/model.js";
import { grantToClient } from "../sdk/oauth.js";
import type { Accounts } from "./accounts.js";
import { findAuthority } from "./discovery.js";
import { type IssuedTokens, isDueForRenewal } from "./login.js";
import type { Authorizer, OAuthClient } from "./types.js";

interface Options {
  readonly server: HttpServer;
  readonly client: OAuthClient;
  readonly accounts: Accounts;
  readonly clock: Clock;
}

/** Supplies tokens by the client credentials grant. Nothing is used up, so each process gets its own and stores none. */
export class ClientAuthorizer implements Authorizer {
  readonly #options: Options;
  #found: Awaited<ReturnType<typeof findAuthority>> | undefined;
  #tokens: IssuedTokens | undefined;
  #renewal: Promise<void> | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  get token(): string | undefined {
    return this.#tokens?.access;
  }

  async prepare(): Promise<void> {
    if (this.#tokens && !isDueForRenewal(this.#tokens, this.#options.clock.now())) return;
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    await this.#renewal;
  }

  async noteRefusal(token: string | undefined): Promise<boolean> {
    if (token === this.token) this.#tokens = undefined;
    return true;
  }

  advice(scope?: string): string {
    return scope ? 'Add it to "oauth.scopes".' : 'Check what the client in "oauth" is allowed.';
  }

  async close(): Promise<void> {}

  async #renew(): Promise<void> {
    const { server, client, accounts, clock } = this.#options;
    try {
      this.#found ??= await findAuthority(server);
      const issuedAt = clock.now();
      const tokens = await grantToClient(this.#found.authority, client, this.#found.scopes.join(" ") || undefined);
      accounts.addCredential(tokens.access);
      this.#tokens = { ...tokens, issuedAt };
    } catch (error) {
      throw new Error(`The client in "oauth" got no token. ${messageOf(error)}`);
    }
  }
}
