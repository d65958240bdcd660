import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Provider, { errors } from "oidc-provider";
import { vi } from "vitest";

export const ROBOT = { client_id: "robot", client_secret: ["clockwork", "orange", "42"].join("-") };
const SCOPES = ["notes:read", "notes:write"];
const SIGNING_KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

async function listen(onTestFinished) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return [server, `http://127.0.0.1:${server.address().port}`];
}

/**
 * An MCP server and its authorization server, on loopback. Refresh tokens rotate, and using one twice revokes the
 * login. `whoami` echoes the bearer token, and `save` needs the scope notes:write.
 */
export async function hostedServer({ onTestFinished }) {
  const [authorization, issuer] = await listen(onTestFinished);
  const [mcp, origin] = await listen(onTestFinished);
  const url = `${origin}/mcp`;
  const hosted = {
    url,
    issuer,
    resource: url,
    /** The grant type of each token that was issued, or the error of each that was refused. */
    grants: [],
    secrets: [],
    /** The path and the bearer token of each request to the MCP server. */
    requests: [],
    saves: 0,
    lifetimeS: 3600,
    isDown: false,
    beforeGrant() {},
    revokeAccess: () => Promise.all(hosted.secrets.map(async (token) => (await find(token))?.destroy())),
    revokeRefresh: () =>
      Promise.all(hosted.secrets.map(async (token) => (await provider.RefreshToken.find(token))?.destroy())),
  };

  // It warns that its pages and its storage are only for development.
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  const provider = new Provider(issuer, {
    clients: [{ ...ROBOT, grant_types: ["client_credentials"], redirect_uris: [], response_types: [] }],
    scopes: ["openid", "offline_access", ...SCOPES],
    jwks: { keys: [SIGNING_KEY] },
    cookies: { keys: ["only-for-tests"] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    ttl: {
      ...Object.fromEntries(["Grant", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, 3600])),
      AccessToken: () => hosted.lifetimeS,
      ClientCredentials: () => hosted.lifetimeS,
    },
    features: {
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_, resource) {
          if (resource !== url) throw new errors.InvalidTarget();
          return { scope: SCOPES.join(" "), audience: url, accessTokenFormat: "opaque" };
        },
      },
    },
  });
  warn.mockRestore();
  provider.on("grant.error", (_, { error }) => hosted.grants.push(error));
  provider.on("grant.success", ({ oidc, body }) => {
    hosted.grants.push(oidc.params.grant_type);
    hosted.secrets.push(...[body.access_token, body.refresh_token].filter(Boolean));
  });
  const find = async (token) => (await provider.AccessToken.find(token)) ?? provider.ClientCredentials.find(token);
  const authorize = provider.callback();
  authorization.on("request", async (request, response) => {
    if (hosted.isDown) return response.writeHead(503).end();
    if (request.url === "/token") await hosted.beforeGrant();
    authorize(request, response);
  });

  mcp.on("request", async (request, response) => {
    const bearer = request.headers.authorization?.replace("Bearer ", "");
    hosted.requests.push({ path: request.url, bearer });
    if (request.url === "/about") {
      const about = { resource: hosted.resource, authorization_servers: [issuer], scopes_supported: SCOPES };
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(about));
    }
    const refuse = (status, more) =>
      response.writeHead(status, { "www-authenticate": `Bearer resource_metadata="${origin}/about", ${more}` }).end();
    const token = bearer && (await find(bearer));
    if (token?.aud !== url) return refuse(401, 'scope="notes:read"');
    if (request.method !== "POST") return response.writeHead(405).end();
    const message = await json(request);
    if (message.params?.name === "save" && !token.scopes.has("notes:write")) {
      return refuse(403, 'error="insufficient_scope", scope="notes:write"');
    }
    const server = new McpServer({ name: "hosted", version: "1.0.0" });
    const saying = (text) => ({ content: [{ type: "text", text }] });
    server.registerTool("whoami", { annotations: { readOnlyHint: true } }, () => saying(`You came with ${bearer}`));
    server.registerTool("save", {}, () => saying(`Saved ${++hosted.saves}`));
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    await transport.handleRequest(request, response, message);
  });
  return hosted;
}

/** Goes through the provider's pages as a user who signs in and agrees. `onReturn` may alter the way back to Pawl. */
export async function agree(address, onReturn = () => {}) {
  const cookies = new Map();
  const { origin } = new URL(address);
  let [url, body] = [new URL(address), undefined];
  while (url.origin === origin) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await response.text();
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (!prompt && !response.headers.has("location")) throw new Error(page);
    body = prompt && new URLSearchParams({ prompt, login: "ada", password: "any" });
    if (!prompt) url = new URL(response.headers.get("location"), url);
  }
  await onReturn(url);
  await fetch(url);
}
