import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { SignJWT, UnsecuredJWT } from "jose";
import Provider from "oidc-provider";
import { afterAll, expect, test, vi } from "vitest";
import { connectAgent } from "../support/sandbox.js";
import { agree } from "../tools/hosted.js";
import { bearer, callStateless, INITIALIZE, startDaemon } from "./rig.js";

const newKey = (kid) => ({ kid, key: generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey });
const [FIRST, SECOND] = [newKey("first"), newKey("second")];

/** A real provider on loopback, whose access tokens are JWTs for the audience `pawl`. It signs with its first key. */
function providerWith(...keys) {
  // It warns that its pages and its storage are only for development.
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const provider = new Provider(issuer, {
    scopes: ["openid", "offline_access", "pawl:agent"],
    jwks: { keys: keys.map(({ kid, key }) => ({ ...key.export({ format: "jwk" }), kid })) },
    cookies: { keys: ["only-for-tests"] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: () => ({ groups: ["staff"], customer: "c-7" }),
    ttl: Object.fromEntries(["AccessToken", "Grant", "Interaction", "Session"].map((kind) => [kind, 3600])),
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope: "pawl:agent", audience: "pawl", accessTokenFormat: "jwt" }),
      },
    },
  });
  warn.mockRestore();
  return provider.callback();
}

const server = createServer((request, response) => provide(request, response));
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => server.close().closeAllConnections());
const issuer = `http://127.0.0.1:${server.address().port}`;
let provide = providerWith(FIRST);

const definition = {
  states: {
    open: {
      tools: {
        whoami: { use: "up.echo", effect: "read", with: { caller: "${{ caller }}" } },
        close: { when: '"staff" in caller.groups', goto: "done" },
        refund: { use: "up.write", approval: { from: ["finance"], wait: "0s" } },
      },
    },
    done: { final: "success" },
  },
};
const daemon = await startDaemon(afterAll, { definition, flags: ["--issuer", issuer, "--audience", "pawl"] });

const nowS = () => Math.floor(Date.now() / 1000);
const claimsWith = (more) => ({ iss: issuer, aud: "pawl", sub: "bo", scope: "pawl:agent", exp: nowS() + 600, ...more });
const jwt = (more = {}, { kid, key } = FIRST) =>
  new SignJWT(claimsWith(more)).setProtectedHeader({ alg: "RS256", kid }).sign(key);
const api = (token, path, init) => fetch(`${daemon.url}/api/${path}`, { ...init, headers: bearer(token) });

test("the SDK's client finds the provider, signs in and works a run, and its token goes no further", async () => {
  const kept = {};
  const keeping = (name) => (value) => void Object.assign(kept, { [name]: value });
  const redirectUrl = `${daemon.url}/healthz`;
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: keeping("client"),
    tokens: () => kept.tokens,
    saveTokens: keeping("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keeping("verifier"),
    redirectToAuthorization: (url) => agree(url.href, (back) => keeping("code")(back.searchParams.get("code"))),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(`${daemon.url}/mcp/test`), { authProvider });
  const first = transport();
  await expect(connectAgent(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(kept.code);

  const agent = await connectAgent(transport());
  daemon.atEnd(() => agent.close());
  const { caller } = JSON.parse((await agent.call("whoami")).text);
  expect(caller).toMatchObject({ id: "ada", groups: ["staff"], claims: { customer: "c-7" } });
  const { run, status } = await agent.call("close");
  expect(status).toBe("succeeded");
  const history = await (await daemon.api(`runs/${run}/export`)).text();
  expect(JSON.stringify(daemon.sent()) + history).not.toContain(kept.tokens.access_token.split(".")[2]);
});

test("a challenge leads to the metadata, and names the scope that is missing", async () => {
  const metadata = `${daemon.url}/.well-known/oauth-protected-resource/mcp/test`;
  const challengeOf = async (token) => {
    const { status, headers } = await daemon.post(INITIALIZE, { token });
    return `${status} ${headers.get("www-authenticate")}`;
  };
  const rest = `resource_metadata="${metadata}", scope="pawl:agent"`;
  expect(await challengeOf("")).toBe(`401 Bearer realm="pawl", ${rest}`);
  expect(await challengeOf("a.b.c")).toBe(`401 Bearer realm="pawl", error="invalid_token", ${rest}`);
  expect(await challengeOf(await jwt({ scope: "pawl:approver" }))).toBe(
    `403 Bearer realm="pawl", error="insufficient_scope", ${rest}`,
  );
  expect(await (await fetch(metadata, { headers: { "x-forwarded-proto": "https" } })).json()).toMatchObject({
    resource: `${daemon.url.replace("http", "https")}/mcp/test`,
    authorization_servers: [issuer],
  });
});

test.each([
  ["another issuer", () => jwt({ iss: `${issuer}/other` })],
  ["another audience", () => jwt({ aud: "other" })],
  ["no audience", () => jwt({ aud: undefined })],
  ["a past expiry", () => jwt({ exp: nowS() - 1 })],
  ["no expiry", () => jwt({ exp: undefined })],
  ["a start in the future", () => jwt({ nbf: nowS() + 300 })],
  ["no subject", () => jwt({ sub: undefined })],
  ["another key's signature", () => jwt({}, { ...SECOND, kid: FIRST.kid })],
  ["no signature", () => new UnsecuredJWT(claimsWith()).encode()],
  [
    "a shared secret's signature",
    () => new SignJWT(claimsWith()).setProtectedHeader({ alg: "HS256" }).sign(new Uint8Array(32)),
  ],
])("a JWT with %s is refused", async (_, make) => {
  expect((await daemon.post(INITIALIZE, { token: await make() })).status).toBe(401);
});

test("scopes give the roles, and Pawl's own tokens still work", async () => {
  const statuses = async (token) => [(await api(token, "approvals")).status, (await api(token, "runs")).status];
  expect(await statuses(await jwt())).toEqual([403, 403]);
  expect(await statuses(await jwt({ scope: "openid pawl:approver" }))).toEqual([200, 403]);
  expect(await statuses(await jwt({ scope: undefined, scp: ["pawl:operator"] }))).toEqual([200, 200]);
  expect(await statuses(daemon.operatorToken)).toEqual([200, 200]);
});

test("a run is its subject's, and its offer, its past and its replay follow their latest JWT", async () => {
  let token = await jwt();
  const withToken = (url, init) =>
    fetch(url, { ...init, headers: { ...Object.fromEntries(init.headers), ...bearer(token) } });
  const agent = await daemon.agent({ fetch: withToken });
  await agent.call("close");
  const { run } = await agent.call("whoami");
  expect(await agent.names()).not.toContain("close");

  const { revision } = await daemon.ledger.head(run);
  token = await jwt({ exp: nowS() + 700, jti: "renewed" });
  await agent.call("whoami");
  expect((await daemon.ledger.head(run)).revision).toBe(revision);

  token = await jwt({ groups: ["staff"] });
  await agent.call("whoami");
  await expect.poll(() => agent.listChanges).toBe(1);
  expect(await agent.call("close")).toMatchObject({ run, status: "succeeded" });

  const [{ step }] = await daemon.events(run, "caller_changed");
  const hiddenAt = async (at) => (await (await daemon.api(`runs/${run}/steps/${at}`)).json()).tools[1].hidden;
  expect([await hiddenAt(step - 1), await hiddenAt(step)]).toEqual([expect.stringContaining("staff"), null]);
  const { episodes } = await daemon.json("replay", daemon.file, "--run", run);
  expect(episodes[0].refused).toMatchObject([{ call: 0, tool: "close" }]);

  const statusFor = async (sub) =>
    (await callStateless(daemon, "pawl_status", { run }, { token: await jwt({ sub }) })).result._meta.pawl;
  expect([(await statusFor("bo")).run, (await statusFor("other")).code]).toEqual([run, "unknown_run"]);
});

test("no subject passes for the local user or for a token", async () => {
  for (const sub of ["local", (await daemon.token()).id]) {
    const { text } = await (await daemon.agent({ token: await jwt({ sub }) })).call("whoami");
    expect(JSON.parse(text).caller.id).toBe(`sub:${sub}`);
  }
});

test("a subject is one person, whatever name and roles their JWTs have", async () => {
  const finance = { scope: "pawl:agent pawl:approver", groups: ["finance"] };
  const { approval } = await (await daemon.agent({ token: await jwt(finance) })).call("refund");
  const approve = async (more) =>
    (await api(await jwt({ ...finance, ...more }), `approvals/${approval}/approve`, { method: "POST" })).status;
  expect([await approve({ name: "Someone Else" }), await approve({ sub: "cy" })]).toEqual([409, 200]);
});

test("a new key is taken up at once, a withdrawn one goes with it, and an outage is no verdict on a JWT", async () => {
  const statusWith = async (key) => (await daemon.post(INITIALIZE, { token: await jwt({}, key) })).status;
  provide = (_, response) => response.writeHead(503).end();
  expect([await statusWith(FIRST), await statusWith(SECOND)]).toEqual([200, 503]);
  provide = providerWith(SECOND);
  expect([await statusWith(SECOND), await statusWith(FIRST)]).toEqual([200, 401]);
});

test("a provider that is down is not asked for each request, and is used again when it is back", async ({
  onTestFinished,
}) => {
  let asked = 0;
  provide = (request, response) => {
    if (request.url.includes("oauth-authorization-server")) asked++;
    response.writeHead(503).end();
  };
  const late = await startDaemon(onTestFinished, { definition, flags: ["--issuer", issuer, "--audience", "pawl"] });
  const token = await jwt();
  const status = async () => (await late.post(INITIALIZE, { token })).status;
  for (let request = 0; request < 40; request++) expect(await status()).toBe(503);
  expect(asked).toBeLessThan(10);
  provide = providerWith(FIRST);
  await expect.poll(status, { timeout: 10_000 }).toBe(200);
});

test.each([
  [["--issuer", "http://id.example.com", "--audience", "pawl"], "HTTPS"],
  [["--issuer", issuer], "go together"],
])("the daemon does not start with %j", async (flags, words) => {
  expect(await daemon.pawl("daemon", "start", ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(words),
  });
});
