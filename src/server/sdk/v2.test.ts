import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { afterAll, expect, test } from "vitest";
import { RequestError } from "../protocol.js";
import { createHttpHandler } from "./v2.js";

const KEY = "io.modelcontextprotocol/";
const TEXT = { type: "text", text: "hello" };
const result = (more = {}) => ({ content: [TEXT], _meta: { pawl: { outcome: "success" } }, ...more });
const description = {
  info: { name: "pawl", title: "test", version: "1" },
  instructions: "",
  capabilities: { tools: {}, logging: {} },
};

const handle = createHttpHandler("s".repeat(32));
let answer = null;
let usedSdk = false;
const server = createServer(
  getRequestListener(
    async (web, { incoming, outgoing }) => {
      const service = { description, methods: ["tools/call"], answer };
      const response = await handle({ web, incoming, outgoing }, await json(incoming), service);
      usedSdk = response !== undefined;
      return response ?? RESPONSE_ALREADY_SENT;
    },
    { overrideGlobalObjects: false },
  ),
).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => void server.close().closeAllConnections());

function post({ headers, meta, params, message, signal }) {
  const _meta = {
    [`${KEY}protocolVersion`]: "2026-07-28",
    [`${KEY}clientInfo`]: { name: "raw", version: "1" },
    [`${KEY}clientCapabilities`]: { elicitation: { form: {} } },
    ...meta,
  };
  const call = { name: "echo", arguments: { a: 1 }, _meta, ...params };
  const standard = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "echo" };
  return fetch(`http://127.0.0.1:${server.address().port}`, {
    method: "POST",
    signal,
    headers: Object.entries({ "content-type": "application/json", ...standard, ...headers }).filter(([, on]) => on),
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: call, ...message }),
  });
}

async function exchange(respond, options) {
  const calls = [];
  answer = async (request) => {
    const { params, client, logging, forms } = request;
    calls.push([params.name, params.arguments, params._meta?.progressToken, client, logging, forms?.modes]);
    return respond(request);
  };
  const response = await post(options);
  const text = (await response.text()).replace(/"requestState":"[^"]+"/, "STATE");
  return { status: response.status, type: response.headers.get("content-type"), text, calls };
}

async function notifyTwice({ notify }) {
  notify("notifications/progress", { progressToken: 7, progress: 1 });
  await new Promise((resolve) => setTimeout(resolve, 20));
  notify("notifications/message", { level: "error", data: "late" });
  return result();
}

test.each([
  ["text", false, () => result()],
  ["a failure", false, () => result({ isError: true })],
  ["structured content", false, () => result({ structuredContent: { b: [1] }, unknown: 1 })],
  ["an unknown key in a block", false, () => result({ content: [{ unknown: 1, text: "", type: "text", _meta: {} }] })],
  ["an image", false, () => result({ content: [{ type: "image", data: "AAAA", mimeType: "image/png" }] })],
  ["a link", false, () => result({ content: [{ type: "resource_link", uri: "a:b", name: "b", size: 1 }] })],
  ["a resource", false, () => result({ content: [{ type: "resource", resource: { uri: "a:b", text: "c" } }] })],
  ["an invalid block", true, () => result({ content: [{ type: "smell" }] })],
  ["no content", true, () => ({ _meta: {} })],
  ["another server's name", true, () => result({ _meta: { [`${KEY}serverInfo`]: { name: "up", version: "2" } } })],
  ["a protocol error", true, () => Promise.reject(new RequestError(-32002, "No.", { why: 1 }))],
  ["a crash", true, () => Promise.reject(new Error("Broken."))],
  ["a form", true, ({ forms }) => forms.ask({ q: { message: "?", requestedSchema: { type: "object" } } }, {})],
  ["notifications", true, notifyTwice],
])("a call that leads to %s is made once, and answered byte for byte as the SDK does", async (_, bySdk, respond) => {
  const meta = { progressToken: 7, [`${KEY}logLevel`]: "info" };
  const expected = await exchange(respond, { meta, headers: { "mcp-name": `=?base64?${btoa("echo")}?=` } });
  expect([usedSdk, expected.calls.length]).toEqual([true, 1]);
  expect(await exchange(respond, { meta })).toEqual(expected);
  expect(usedSdk).toBe(bySdk);
});

test.each([
  { headers: { "mcp-name": "other" } },
  { headers: { "mcp-name": "" } },
  { headers: { "mcp-name": "=?base64?AAAA?=" }, params: { name: "=?base64?AAAA?=" } },
  { headers: { "mcp-method": "tools/list" } },
  { headers: { "mcp-method": "" } },
  { headers: { "mcp-protocol-version": "" } },
  { headers: { "mcp-protocol-version": "2027-01-01" }, meta: { [`${KEY}protocolVersion`]: "2027-01-01" } },
  { meta: { [`${KEY}protocolVersion`]: "2025-11-25" } },
  { meta: { [`${KEY}clientCapabilities`]: undefined } },
  { meta: { [`${KEY}clientCapabilities`]: { elicitation: 1 } } },
  { meta: { [`${KEY}clientInfo`]: { name: 1 } } },
  { meta: { [`${KEY}logLevel`]: "loud" } },
  { meta: { progressToken: {} } },
  { params: { arguments: [] } },
  { params: { arguments: null } },
  { params: { requestState: 1 } },
  { message: { id: null } },
  { message: { id: 1.5 } },
  { message: { jsonrpc: "1.0" } },
  { message: { extra: 1 } },
])("the SDK refuses %j, and no call is made", async (options) => {
  const { text, calls } = await exchange(() => result(), options);
  expect([JSON.parse(text).error.code < 0, calls]).toEqual([true, []]);
});

test.each([false, true])("a client that hangs up cancels its call (after a notification: %s)", async (notifies) => {
  const client = new AbortController();
  const cancelled = new Promise((resolve) => {
    answer = ({ signal, notify }) => {
      signal.addEventListener("abort", resolve);
      if (notifies) notify("notifications/progress", { progressToken: 7, progress: 1 });
      else client.abort();
      return cancelled.then(() => result());
    };
  });
  await post({ signal: client.signal }).then(
    () => client.abort(),
    () => {},
  );
  await expect(cancelled).resolves.toBeUndefined();
});
