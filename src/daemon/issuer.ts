import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { z } from "zod";
import { systemClock } from "../common/clock.js";
import { Cooldown } from "../common/cooldown.js";
import { messageOf } from "../common/errors.js";
import { LOCAL, ROLES } from "../common/identity.js";
import type { JsonObject } from "../common/json.js";
import { isSecureUrl, withoutSlash } from "../common/urls.js";
import { isTokenId } from "../ledger/index.js";
import type { Logger } from "../redact/index.js";
import { type Grant, scopeOf } from "./grant.js";
import { RateLimit } from "./rate-limit.js";
import { Refusal } from "./refusal.js";

const TIMEOUT_MS = 5000;
/** How long a key that the provider has withdrawn is still accepted, at most. */
const KEYS_KEPT_MS = 5 * 60_000;
/** Anyone can send a JWT that names an unknown key, and each would otherwise cost the provider a request. */
const KEY_RELOADS_PER_MINUTE = 10;
/** The pauses are short, since nobody with a JWT gets in until the provider has been asked again. */
const OUTAGE_BACKOFF = { firstMs: 250, longestMs: 5000 };
/** For a provider whose clock is ahead of ours. Expiry gets no such allowance. */
const CLOCK_SKEW_S = 30;
const ESCAPE = "sub:";

const Metadata = z.object({ issuer: z.string(), jwks_uri: z.string() });

export interface IssuerOptions {
  readonly url: string;
  readonly audience: string;
}

interface Discovered {
  /** As the provider spells it, which is what its JWTs have. */
  readonly issuer: string;
  readonly keys: ReturnType<typeof createRemoteJWKSet>;
}

/** An identity provider, whose JWTs the daemon accepts. */
export class Issuer {
  readonly audience: string;
  /** The provider's own spelling, once that is known. */
  url: string;
  readonly #logger: Logger;
  readonly #reloads = new RateLimit(KEY_RELOADS_PER_MINUTE);
  readonly #outage = new Cooldown(systemClock, OUTAGE_BACKOFF);
  #discovered: Discovered | undefined;
  #reading: Promise<Discovered> | undefined;

  /** It asks the provider at once, so that a wrong address shows in the log. One that is down stops no start. */
  constructor({ url, audience }: IssuerOptions, logger: Logger) {
    this.url = url;
    this.audience = audience;
    this.#logger = logger;
    this.#read().catch(() => {});
  }

  /** What a JWT grants, or why it is not valid. Throws a `Refusal` while the provider can't be asked. */
  async verify(jwt: string): Promise<Grant | string> {
    try {
      const { issuer, keys } = this.#discovered?.keys.fresh ? this.#discovered : await this.#read();
      const { payload } = await jwtVerify(jwt, this.#reloading(keys), {
        issuer,
        // A client that parses an origin before it asks for a token adds a slash to it.
        audience: [this.audience, URL.parse(this.audience)?.href ?? this.audience],
        requiredClaims: ["exp"],
        clockTolerance: CLOCK_SKEW_S,
      });
      return grantOf(issuer, payload);
    } catch (error) {
      if (error instanceof errors.JOSEError) return `The JWT is not valid: ${messageOf(error)}.`;
      throw error instanceof Refusal ? error : this.#unavailable(error);
    }
  }

  /** Reads the provider's keys. Requests share one attempt, and a provider that keeps failing is left alone a while. */
  async #read(): Promise<Discovered> {
    if (!this.#outage.isOver) throw unreachable();
    this.#reading ??= this.#askProvider().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async #askProvider(): Promise<Discovered> {
    try {
      this.#discovered ??= await discover(this.url);
      this.url = this.#discovered.issuer;
      await this.#discovered.keys.reload();
      this.#outage.reset();
      return this.#discovered;
    } catch (error) {
      this.#outage.fail();
      throw this.#unavailable(error);
    }
  }

  /** An unknown key may be the provider's new one, so the keys are read again. */
  #reloading(keys: Discovered["keys"]): JWTVerifyGetKey {
    return async (header, token) => {
      try {
        return await keys(header, token);
      } catch (error) {
        if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
        if (this.#reading || !this.#outage.isOver || this.#reloads.take("keys") === 0) await this.#read();
        return keys(header, token);
      }
    };
  }

  #unavailable(error: unknown): Refusal {
    this.#logger.error({ issuer: this.url, cause: messageOf(error) }, "The issuer's keys could not be read");
    return unreachable();
  }
}

function unreachable(): Refusal {
  return new Refusal("unavailable", "The identity provider can't be reached to check the JWT.", "Try again shortly.");
}

/** Tries the places of RFC 8414 and of OpenID Connect Discovery, in the order that MCP gives its clients. */
async function discover(url: string): Promise<Discovered> {
  const { origin, pathname } = new URL(url);
  const path = withoutSlash(pathname);
  const places = new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
  let problem = "it publishes no metadata with a jwks_uri";
  for (const place of places) {
    // A redirect could lead off HTTPS.
    const response = await fetch(place, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
    const { data } = Metadata.safeParse(await response.json().catch(() => undefined));
    if (!response.ok || !data) continue;
    const { issuer, jwks_uri } = data;
    if (withoutSlash(issuer) !== withoutSlash(url)) problem = `its metadata names another issuer, ${issuer}`;
    else if (!isSecureUrl(jwks_uri)) problem = `its keys are at ${jwks_uri}, which is not HTTPS`;
    else {
      const options = { timeoutDuration: TIMEOUT_MS, cacheMaxAge: KEYS_KEPT_MS, cooldownDuration: KEYS_KEPT_MS };
      return { issuer, keys: createRemoteJWKSet(new URL(jwks_uri), options) };
    }
  }
  throw new Error(problem);
}

function grantOf(issuer: string, payload: JWTPayload): Grant | string {
  // These four differ in each token, and would make every renewal a change of the caller's runs.
  const { exp = 0, iat: _iat, nbf: _nbf, jti: _jti, ...claims } = payload;
  const { sub, name, groups = [], scope, scp } = claims;
  if (typeof sub !== "string" || !sub) return "The JWT names no subject.";
  const scopes = texts([scope, scp]).flatMap((text) => text.split(" "));
  return {
    owner: `${issuer} ${sub}`,
    roles: ROLES.filter((role) => scopes.includes(scopeOf(role))),
    expiresAt: exp * 1000,
    identity: {
      // No subject may pass for the local user, or for one of Pawl's own tokens.
      id: sub === LOCAL.id || isTokenId(sub) || sub.startsWith(ESCAPE) ? ESCAPE + sub : sub,
      name: typeof name === "string" ? name : sub,
      groups: texts([groups]),
      claims: claims as JsonObject,
      person: sub,
    },
  };
}

/** Providers give such a claim as one text or as a list. */
function texts(claims: unknown[]): string[] {
  return claims.flat().filter((claim) => typeof claim === "string");
}
