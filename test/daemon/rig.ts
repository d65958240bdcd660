import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect } from "vitest";
import { fetchOver, stopDaemon } from "../../src/daemon/control.js";
import { openLedger } from "../../src/ledger/index.js";
import { connectAgent, sandbox } from "../support/sandbox.js";

export const SHOP = {
  allow: ["up.echo"],
  states: {
    browsing: {
      tools: {
        check_out: { goto: "paying" },
        note: { use: "up.write" },
        tip: { use: "up.pay", approval: { by: "user" } },
        hold: { goto: "holding" },
      },
    },
    holding: { after: { "300ms": "browsing" } },
    paying: { tools: { pay: { use: "up.pay", approval: { by: "operator" }, goto: "done" } } },
    done: { final: "success" },
  },
};

/** A sandbox with a daemon in it, which ends with the test. `ledger` is open beside it, as another process's would be. */
export async function startDaemon(onFinished, { definition = SHOP, flags = [], env = {}, more = [], port = "0" } = {}) {
  const cleanUps = [];
  onFinished(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });
  const box = sandbox({ env, onFinished: (cleanUp) => cleanUps.push(cleanUp) });
  const file = box.workflow(definition);
  const files = [file, ...more.map((other) => box.workflow(other, `${other.name}.json`))];

  const start = async (...own) => {
    const { code, stdout, stderr } = await box.pawl("daemon", "start", ...files, ...flags, ...own, "--json");
    if (code) throw new Error(stderr);
    const status = JSON.parse(stdout);
    cleanUps.push(() => stopDaemon(status));
    return status;
  };
  const status = await start("--port", port);
  const ledger = await openLedger(undefined, { env: box.env });
  cleanUps.push(() => ledger.close());
  const token = async (grant = {}) => ledger.createToken({ role: "agent", createdAt: Date.now(), ...grant });
  const [agentToken, operatorToken] = [(await token()).token, (await token({ role: "operator" })).token];

  return {
    ...box,
    ...status,
    file,
    start,
    ledger,
    token,
    agentToken,
    operatorToken,
    atEnd: (cleanUp) => cleanUps.push(cleanUp),
    api: (path, init = {}) => fetch(`${status.url}/api/${path}`, { ...init, headers: bearer(operatorToken) }),
    events: async (run, type) => ledger.eventsAfter(run, 0, { types: [type] }),

    /** The SDK's 2025-era client. */
    async agent({ token = agentToken, path = "/mcp/test", fetch, ...options } = {}) {
      const requestInit = { headers: bearer(token) };
      const transport = new StreamableHTTPClientTransport(new URL(status.url + path), { requestInit, fetch });
      const agent = await connectAgent(transport, options);
      cleanUps.push(() => agent.close());
      return Object.assign(agent, { transport });
    },

    /** One POST to the endpoint, with no client in between. */
    post: (body, { token = agentToken, url = status.url, path = "/mcp/test", headers = {}, signal } = {}) =>
      fetch(url + path, {
        method: "POST",
        signal,
        headers: { ...bearer(token), "content-type": "application/json", accept: ACCEPT, ...headers },
        body: typeof body === "string" ? body : JSON.stringify(body),
      }),
  };
}

const ACCEPT = "application/json, text/event-stream";
export const bearer = (token) => ({ authorization: `Bearer ${token}` });
export const rpc = (method, params = {}, id = 1) => ({ jsonrpc: "2.0", id, method, params });
export const INITIALIZE = rpc("initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "raw", version: "1" },
});

/** Opens a session by hand, and returns the function that posts to it. */
export async function openSession(daemon, options = {}) {
  const id = (await daemon.post(INITIALIZE, options)).headers.get("mcp-session-id");
  return Object.assign((body, more) => daemon.post(body, { ...options, headers: { "mcp-session-id": id }, ...more }), {
    id,
  });
}

/** A request of revision 2026-07-28. Resolves to the JSON-RPC response. */
export async function callStateless(
  daemon,
  name,
  args,
  { capabilities = {}, client = "raw", params, ...options } = {},
) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: client, version: "1" },
    "io.modelcontextprotocol/clientCapabilities": capabilities,
  };
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": name };
  const body = rpc("tools/call", { name, arguments: args, _meta, ...params });
  return (await daemon.post(body, { headers, ...options })).json();
}

/** For what `fetch` won't send, such as a Host of our choice, or a length with no body after it. */
export async function answerTo(url, options) {
  const sending = request(url, { agent: false, ...options });
  sending.flushHeaders();
  const [response] = await once(sending, "response");
  const answer = { status: response.statusCode, text: await text(response) };
  sending.destroy();
  return answer;
}

/** Kills a daemon that a test started, and waits until the system has closed what it held. */
export async function kill({ pid, socket }) {
  process.kill(pid, "SIGKILL");
  await expect.poll(() => fetchOver(socket, new Request("http://localhost/daemon"))).toBeUndefined();
}

/**
 * For a daemon that is to come back at the same address. It is below the ports that systems hand out, any of which
 * another test might be given in between.
 */
export async function steadyPort() {
  const port = 20_000 + Math.floor(Math.random() * 10_000);
  const probe = createServer().listen(port, "127.0.0.1");
  const isFree = await once(probe, "listening").then(
    () => once(probe.close(), "close"),
    () => false,
  );
  return isFree ? String(port) : steadyPort();
}
