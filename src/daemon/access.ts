import { createHash } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Context } from "hono";
import { PawlError } from "../common/errors.js";
import type { Ledger, TokenGrant } from "../ledger/index.js";
import { RateLimit } from "./rate-limit.js";
import { type Env, Refusal } from "./refusal.js";

const RECHECK_EVERY_MS = 1000;

interface Admitted {
  readonly grant: TokenGrant;
  /** Set when the ledger is away, and `grant` is only what was true before. Nothing may be done on it. */
  readonly fault?: PawlError;
}

/** Checks bearer tokens against the ledger on every request, so that a revocation holds at once on every replica. */
export class Access {
  readonly #ledger: Ledger;
  readonly #rateLimit: RateLimit;
  /** By a hash of the token. */
  readonly #lastKnown = new Map<string, TokenGrant>();
  readonly #open = new Map<ServerResponse, (tokenIds: ReadonlySet<string>) => boolean>();
  readonly #timer = setInterval(() => void this.#cutOffRevoked(), RECHECK_EVERY_MS).unref();

  constructor(ledger: Ledger, requestsPerMinute: number) {
    this.#ledger = ledger;
    this.#rateLimit = new RateLimit(requestsPerMinute);
  }

  async admit(c: Context<Env>): Promise<Admitted> {
    const token = /^bearer +(\S+)$/i.exec(c.env.incoming.headers.authorization ?? "")?.[1];
    const admitted = token === undefined ? undefined : await this.#find(token);
    if (!admitted) {
      const message = token === undefined ? "The request has no bearer token." : "The token is unknown or revoked.";
      const hint = "Make one with `pawl token create`, and send it as Authorization: Bearer TOKEN.";
      throw new Refusal("unauthorized", message, hint, { "www-authenticate": 'Bearer realm="pawl"' });
    }
    const { id } = admitted.grant;
    const waitSeconds = this.#rateLimit.take(id);
    if (waitSeconds) {
      const message = `This token has made more than ${this.#rateLimit.perMinute} requests a minute.`;
      throw new Refusal("rate_limited", message, `Try again in ${waitSeconds} s.`, { "retry-after": `${waitSeconds}` });
    }
    this.keepOpenWhile(c.env.outgoing, (tokenIds) => tokenIds.has(id));
    return admitted;
  }

  async admitOperator(c: Context<Env>): Promise<TokenGrant> {
    const { grant, fault } = await this.admit(c);
    if (fault) throw fault;
    if (grant.role !== "operator") throw new Refusal("forbidden", "This needs a token with the role operator.");
    return grant;
  }

  /** A stream, or a call that waits, must not outlast the right to it. */
  keepOpenWhile(response: ServerResponse, isAllowed: (tokenIds: ReadonlySet<string>) => boolean): void {
    if (response.destroyed) return;
    this.#open.set(response, isAllowed);
    response.once("close", () => this.#open.delete(response));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #find(token: string): Promise<Admitted | undefined> {
    const key = createHash("sha256").update(token).digest("base64");
    try {
      const grant = await this.#ledger.findToken(token);
      if (grant) this.#lastKnown.set(key, grant);
      else this.#lastKnown.delete(key);
      return grant && { grant };
    } catch (fault) {
      const grant = this.#lastKnown.get(key);
      if (grant && fault instanceof PawlError) return { grant, fault };
      // The cause names the database, which is not for a stranger to know.
      throw new Refusal("ledger_unavailable", "The ledger can't be reached to check the token.", "Try again shortly.");
    }
  }

  async #cutOffRevoked(): Promise<void> {
    // Taken first, since a later response may be for a token that is newer than the list.
    const open = [...this.#open];
    const tokens = open.length ? await this.#ledger.listTokens().catch(() => undefined) : undefined;
    if (!tokens) return;
    const tokenIds = new Set(tokens.map(({ id }) => id));
    for (const [response, isAllowed] of open) if (!isAllowed(tokenIds)) response.destroy();
  }
}
