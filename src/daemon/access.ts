import { hash } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Context } from "hono";
import { PawlError } from "../common/errors.js";
import type { Role } from "../common/identity.js";
import type { Ledger } from "../ledger/index.js";
import { type Grant, grantOfToken, hasRole } from "./grant.js";
import type { Issuer } from "./issuer.js";
import { challenge } from "./protected-resource.js";
import { RateLimit } from "./rate-limit.js";
import { type Env, Refusal } from "./refusal.js";

const RECHECK_EVERY_MS = 1000;

interface Admitted {
  readonly grant: Grant;
  /** Set when the ledger is away, and `grant` is only what was true before. Nothing may be done on it. */
  readonly fault?: PawlError;
}

/** Checks a bearer token on every request, so that a revocation holds at once on every replica. */
export class Access {
  readonly issuer: Issuer | undefined;
  readonly #ledger: Ledger;
  readonly #rateLimit: RateLimit;
  /** By a hash of the token. */
  readonly #lastKnown = new Map<string, Grant>();
  readonly #open = new Set<{ response: ServerResponse; isAllowed: (tokenIds: ReadonlySet<string>) => boolean }>();
  readonly #timer = setInterval(() => void this.#cutOffRevoked(), RECHECK_EVERY_MS).unref();

  constructor(ledger: Ledger, requestsPerMinute: number, issuer: Issuer | undefined) {
    this.issuer = issuer;
    this.#ledger = ledger;
    this.#rateLimit = new RateLimit(requestsPerMinute);
  }

  /** Throws a `Refusal` unless the token is good and has the role. */
  async admit(c: Context<Env>, role: Role, token = bearerOf(c)): Promise<Admitted> {
    if (token === undefined) throw this.#unauthorized(c, "The request has no bearer token.", { role });
    const admitted = await this.#find(token);
    if (typeof admitted === "string") throw this.#unauthorized(c, admitted, { role, error: "invalid_token" });
    const { grant } = admitted;
    const { expiresAt = Infinity } = grant;
    if (expiresAt <= Date.now())
      throw this.#unauthorized(c, "The token has expired.", { role, error: "invalid_token" });

    const waitSeconds = this.#rateLimit.take(grant.owner);
    if (waitSeconds) {
      const message = `This token has made more than ${this.#rateLimit.perMinute} requests a minute.`;
      throw new Refusal("rate_limited", message, `Try again in ${waitSeconds} s.`, { "retry-after": `${waitSeconds}` });
    }
    if (!hasRole(grant, role)) {
      const message = `This needs a token with the role ${role === "operator" ? role : `${role} or operator`}.`;
      throw new Refusal(
        "forbidden",
        message,
        undefined,
        challenge(c, this.issuer, { role, error: "insufficient_scope" }),
      );
    }
    // A JWT may last only minutes, so a call that began in time is still answered.
    const endsAt = isStream(c) ? expiresAt : Infinity;
    this.keepOpenWhile(c.env.outgoing, (ids) => Date.now() < endsAt && (!grant.token || ids.has(grant.token.id)));
    return admitted;
  }

  /** Like `admit`, for a request that has no use for a token that could not be checked. */
  async require(c: Context<Env>, role: Role, token?: string): Promise<Grant> {
    const { grant, fault } = await this.admit(c, role, token);
    if (fault) throw fault;
    return grant;
  }

  /** A stream, or a call that waits, must not outlast the right to it. */
  keepOpenWhile(response: ServerResponse, isAllowed: (tokenIds: ReadonlySet<string>) => boolean): void {
    if (response.destroyed) return;
    const entry = { response, isAllowed };
    this.#open.add(entry);
    response.once("close", () => this.#open.delete(entry));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #unauthorized(c: Context<Env>, message: string, why: Parameters<typeof challenge>[2]): Refusal {
    const source = this.issuer ? `Get one from ${this.issuer.url} or` : "Make one with";
    const hint = `${source} \`pawl token create\`, and send it as Authorization: Bearer TOKEN.`;
    return new Refusal("unauthorized", message, hint, challenge(c, this.issuer, why));
  }

  /** A text says why the token is no good. */
  async #find(token: string): Promise<Admitted | string> {
    // Pawl's own tokens have no dots.
    if (this.issuer && token.includes(".")) {
      const grant = await this.issuer.verify(token);
      return typeof grant === "string" ? grant : { grant };
    }
    const key = hash("sha256", token, "base64");
    try {
      const found = await this.#ledger.findToken(token);
      const grant = found && grantOfToken(found);
      if (grant) this.#lastKnown.set(key, grant);
      else this.#lastKnown.delete(key);
      return grant ? { grant } : "The token is unknown or revoked.";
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
    for (const { response, isAllowed } of open) if (!isAllowed(tokenIds)) response.destroy();
  }
}

export function bearerOf(c: Context<Env>): string | undefined {
  return /^bearer +(\S+)$/i.exec(c.env.incoming.headers.authorization ?? "")?.[1];
}

function isStream({ env: { incoming } }: Context<Env>): boolean {
  return incoming.method === "GET" || incoming.headers["mcp-method"] === "subscriptions/listen";
}
