import { Cancellation } from "../../common/cancellation.js";
import { type Clock, sleep } from "../../common/clock.js";
import { messageOf } from "../../common/errors.js";
import type { LoginKey } from "../../common/logins.js";
import type { HttpServer } from "../../workflow/model.js";
import { type Accounts, loginCommand, loginKey } from "./accounts.js";
import { configuredClient, isDueForRenewal, type Login } from "./login.js";
import { type Authorizer, GrantRefusal, OAUTH_REQUEST_MS } from "./types.js";

/** Outlasts the request, so that a lease runs out only when its holder has died. */
const LEASE_MS = 2 * OAUTH_REQUEST_MS;
const POLL_MS = 100;

type Versioned = Login & { readonly version: string };

interface Options {
  readonly name: string;
  readonly server: HttpServer;
  readonly accounts: Accounts;
  readonly clock: Clock;
  /** Someone has signed in since the server refused a request. */
  onLogin(): void;
}

/**
 * Supplies the tokens of `pawl login`. It reads the store before each request, and so follows other processes.
 *
 * INVARIANT: a refresh token is used only under the store's lease. Using one twice can revoke the whole login.
 */
export class UserAuthorizer implements Authorizer {
  token: string | undefined;
  readonly #options: Options;
  readonly #key: LoginKey;
  readonly #closed = new Cancellation();
  /** The store was last found empty. Calls to a server that needs no login then cost no read. */
  #isSignedOut = false;
  #refusedToken: string | undefined;
  #renewal: Promise<void> | undefined;
  #stopWatching: (() => void) | undefined;

  constructor(options: Options) {
    this.#options = options;
    this.#key = loginKey(options.accounts, options.name, options.server);
  }

  async prepare(): Promise<void> {
    if (this.#isSignedOut || !this.#needsRenewal(await this.#load())) return;
    this.#renewal ??= this.#renew().finally(() => {
      this.#renewal = undefined;
    });
    await this.#renewal;
  }

  async noteRefusal(token: string | undefined): Promise<boolean> {
    const tokens = (await this.#load())?.tokens;
    if (tokens && tokens.access !== token) return true;
    this.#refusedToken = token;
    if (tokens?.refresh) return true;
    this.#watchForLogin();
    return false;
  }

  advice(scope?: string): string {
    const { accounts, name, server } = this.#options;
    const otherwise = this.token || server.oauth ? "" : ' If it takes a key, put that in "headers".';
    return `To sign in, run \`${loginCommand(accounts, name, scope)}\`.${otherwise}`;
  }

  /** Waits for a refresh that is under way, whose new refresh token would otherwise be lost. */
  async close(): Promise<void> {
    this.#closed.abort();
    this.#stopWatching?.();
    await this.#renewal?.catch(() => {});
  }

  async #load(): Promise<Versioned | undefined> {
    const { store, addCredential } = this.#options.accounts;
    const stored = await store.load(this.#key);
    const login = stored && { ...(JSON.parse(stored.text) as Login), version: stored.version };
    for (const secret of [login?.tokens.access, login?.tokens.refresh, login?.registered?.secret]) {
      if (secret) addCredential(secret);
    }
    this.token = login?.tokens.access;
    this.#isSignedOut = !login;
    return login;
  }

  #needsRenewal(login: Login | undefined): boolean {
    if (!login?.tokens.refresh) return false;
    return login.tokens.access === this.#refusedToken || isDueForRenewal(login.tokens, this.#options.clock.now());
  }

  /** Refreshes the login, or waits for the process that does. */
  async #renew(): Promise<void> {
    const { accounts, clock } = this.#options;
    // Before the lease is taken, so that loading the code uses none of its time.
    const { refresh } = await import("../sdk/oauth.js");
    while (!this.#closed.aborted) {
      const login = await this.#load();
      if (!login || !this.#needsRenewal(login)) return;
      const now = clock.now();
      if (await accounts.store.lease(this.#key, login.version, { now, until: now + LEASE_MS })) {
        return this.#refresh(login, refresh);
      }
      await sleep(clock, POLL_MS, this.#closed);
    }
  }

  async #refresh({ version, ...login }: Versioned, refresh: typeof import("../sdk/oauth.js").refresh): Promise<void> {
    const { accounts, clock, server } = this.#options;
    const { access, refresh: refreshToken = "", issuedAt, lifetimeMs = Infinity } = login.tokens;
    const client = login.registered ?? configuredClient(server) ?? { id: "" };
    const store = async (next: Login | undefined) => {
      await accounts.store.replace(this.#key, version, next && JSON.stringify(next));
      await this.#load();
    };
    const askedAt = clock.now();
    const outcome = await refresh(login.authority, client, refreshToken).catch((error: Error) => error);
    if (!(outcome instanceof Error)) {
      this.#refusedToken = undefined;
      return store({ ...login, tokens: { ...outcome, issuedAt: askedAt } });
    }
    if (outcome instanceof GrantRefusal) {
      await store(undefined);
      this.#watchForLogin();
      throw new Error(`Its login has ended. ${outcome.message} ${this.advice()}`);
    }
    await store(login);
    const isStillGood = access !== this.#refusedToken && clock.now() < issuedAt + lifetimeMs;
    if (!isStillGood) throw new Error(`Its login could not be refreshed. ${messageOf(outcome)}`);
  }

  #watchForLogin(): void {
    if (this.#closed.aborted) return;
    const look = async () => {
      const login = await this.#load();
      if (!login || login.tokens.access === this.#refusedToken || !this.#stopWatching) return;
      this.#stopWatching();
      this.#stopWatching = undefined;
      this.#options.onLogin();
    };
    // A store that can't be read now is read again at its next change, or at the server's next refusal.
    this.#stopWatching ??= this.#options.accounts.store.watch(() => void look().catch(() => {}));
  }
}
