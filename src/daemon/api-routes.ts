import { timingSafeEqual } from "node:crypto";
import { type Context, Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { localSender, type OperatorApi, type Sender } from "../operator/index.js";
import { type Access, bearerOf } from "./access.js";
import { hasRole } from "./grant.js";
import { readCockpitPage } from "./pages.js";
import { challenge } from "./protected-resource.js";
import { type Env, Refusal } from "./refusal.js";
import { csrfTokenOf, SIGN_IN_LIFE_MS, type SignIns } from "./sign-ins.js";

const COOKIE = { path: "/", httpOnly: true, sameSite: "Strict" } as const;
const SAFE_METHODS = ["GET", "HEAD"];

export interface ApiOptions {
  readonly access: Access;
  readonly signIns: SignIns;
  readonly operator: OperatorApi;
  /** Only this user can have got a sign-in link without a token, since it comes over the socket. */
  readonly localActor: string;
}

/** The way to the operator API over HTTP: with the cockpit's cookie, or with an operator's or approver's token. */
export function createApiRoutes({ access, signIns, localActor, operator }: ApiOptions): Hono<Env> {
  const bearer = async (c: Context<Env>, token?: string): Promise<Sender> => {
    const grant = await access.require(c, "approver", token);
    // The operator API reaches the whole ledger, so it can't honour a narrower grant.
    if ((grant.token?.workflow ?? grant.token?.run) !== undefined) {
      const hint = "Use an operator token that was made without --workflow and --run.";
      throw new Refusal("forbidden", "This token is for one workflow or run, and /api/ reaches all.", hint);
    }
    const { identity } = grant;
    // An actor that began with "token:" would be masked as a secret.
    return { actor: `operator:${identity.id}`, identity, role: hasRole(grant, "operator") ? "operator" : "approver" };
  };

  const identify = async (c: Context<Env>): Promise<{ sender: Sender; secret?: string }> => {
    if (c.req.header("authorization") !== undefined) return { sender: await bearer(c) };
    const secret = getCookie(c, cookieName(c));
    const signIn = secret === undefined ? undefined : signIns.find(secret);
    if (secret === undefined || !signIn) {
      const hint = "Open the link that `pawl web` prints, or send an operator's bearer token.";
      throw new Refusal(
        "unauthorized",
        "You are not signed in.",
        hint,
        challenge(c, access.issuer, { role: "approver" }),
      );
    }
    if (!SAFE_METHODS.includes(c.req.method) && !isSame(c.req.header("x-csrf-token") ?? "", csrfTokenOf(secret))) {
      const hint = "Send as x-csrf-token the csrfToken of GET /api/session.";
      throw new Refusal("forbidden", "The CSRF token is missing or wrong.", hint);
    }
    access.keepOpenWhile(c.env.outgoing, () => signIns.find(secret) !== undefined);
    return { sender: signIn.token === undefined ? localSender(localActor) : await bearer(c, signIn.token), secret };
  };

  return new Hono<Env>()
    .get("/sign-in", async (c) => {
      // A link checker's HEAD must not use the code up.
      const secret = c.req.method === "GET" ? signIns.redeem(c.req.query("code") ?? "") : undefined;
      if (!secret) return refuseLink(c);
      setCookie(c, cookieName(c), secret, { ...COOKIE, maxAge: SIGN_IN_LIFE_MS / 1000 });
      return c.redirect("/", 303);
    })
    .get("/api/session", async (c) => {
      const { sender, secret } = await identify(c);
      const { actor, role, identity } = sender;
      return c.json({ csrfToken: secret === undefined ? null : csrfTokenOf(secret), actor, role, name: identity.name });
    })
    .post("/api/sign-in", async (c) => {
      await bearer(c);
      return c.json({ path: `/sign-in?code=${signIns.mintCode(bearerOf(c))}` });
    })
    .post("/api/sign-out", async (c) => {
      const { secret } = await identify(c);
      if (secret !== undefined) signIns.end(secret);
      deleteCookie(c, cookieName(c), COOKIE);
      return c.json({});
    })
    .all("/api/*", async (c) => operator.fetch(c.req.raw, (await identify(c)).sender));
}

/**
 * A browser gets the cockpit, which explains, or lets it in if it is signed in already. That can't be told here, since
 * no cookie comes with a link that was followed from another site.
 */
async function refuseLink(c: Context<Env>): Promise<Response> {
  const page = c.req.header("accept")?.includes("text/html") ? await readCockpitPage() : undefined;
  if (page) return c.html(page, 401);
  return c.text("This sign-in link was used or has expired. Run `pawl web` for a new one.\n", 401);
}

/** A browser shares cookies among all ports of a host, so two daemons would otherwise sign each other out. */
function cookieName(c: Context<Env>): string {
  return `pawl_${c.env.incoming.socket.localPort}`;
}

function isSame(given: string, expected: string): boolean {
  const [one, other] = [Buffer.from(given), Buffer.from(expected)];
  return one.length === other.length && timingSafeEqual(one, other);
}
