import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import * as toml from "smol-toml";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { connectAgent, PRONTO, sandbox } from "../support/sandbox.js";

/** A sandbox that is also the user's home, so that no real config is in reach. */
function home() {
  const box = sandbox();
  const places = {
    HOME: "",
    USERPROFILE: "",
    APPDATA: "config",
    LOCALAPPDATA: "local",
    XDG_CONFIG_HOME: ".config",
    CODEX_HOME: ".codex",
    CLAUDE_CONFIG_DIR: "",
    GEMINI_CLI_HOME: "",
  };
  for (const [name, place] of Object.entries(places)) box.env[name] = box.path(place);
  return { ...box, read: (name) => readFileSync(box.path(name), "utf8") };
}

test("init writes a clean starter with no secret in it, and never overwrites", async () => {
  const { pawl, json, write, read, upstream } = home();
  const [token, flag] = [["open", "sesame", "1"].join("-"), ["open", "sesame", "2"].join("-")];
  const up = { ...upstream("--token", flag), env: { API_TOKEN: token, MODE: "fast" } };
  const servers = JSON.stringify({ up, down: upstream("--fail-start") });
  write(".vscode/mcp.json", `\ufeff{ // mine\n "servers": ${servers}, }`);

  const made = await json("init", "--lock");
  expect(read("workflow.lock.json")).toContain('"pay"');
  expect(made).toMatchObject({ servers: ["up"], reads: 2, writes: 4, skipped: [{ server: "down" }] });
  expect(made.variables).toEqual(["UP_TOKEN", "API_TOKEN"]);
  const text = read("workflow.yaml");
  expect(text).not.toContain("sesame");
  expect(text).toMatch(/use: up.pay\s+effect: write\s+approval:/);
  const env = { API_TOKEN: token, UP_TOKEN: flag };
  const [checked, again] = await Promise.all([pawl("check", "workflow.yaml", "--json", { env }), pawl("init")]);
  expect([JSON.parse(checked.stdout), again.code, read("workflow.yaml")]).toEqual([[], 1, text]);
});

const usesIn = (text) => [...text.matchAll(/use: (\S+)/g)].map(([, use]) => use).sort();

test("init opens no tool and no server that Gemini CLI's settings had turned off", async () => {
  const { json, write, read, upstream } = home();
  const mcpServers = {
    some: { ...upstream(), includeTools: ["echo", "pay(amount)", "write"], excludeTools: ["write"] },
    most: { ...upstream(), excludeTools: ["pay", "write"] },
    none: { ...upstream(), includeTools: [] },
    off: upstream(),
    unlisted: upstream(),
  };
  const mcp = { allowed: ["some", "most", "none", "off"], excluded: ["off"] };
  const tools = { exclude: ["env", "most__add_tool", "mcp_most_expire_session"] };
  write(".gemini/settings.json", JSON.stringify({ mcpServers, mcp, tools }));

  const made = await json("init");
  expect(usesIn(read("workflow.yaml"))).toEqual(["most.echo", "some.echo", "some.pay"]);
  expect(made.servers).toEqual(["some", "most", "none"]);
  expect(made.excluded).toEqual(expect.arrayContaining(["some.write", "most.env", "none.echo"]));
});

test("init follows Codex's lists of tools and of variables", async () => {
  const { pawl, write, read, upstream } = home();
  const lists = { enabled_tools: ["echo", "pay"], disabled_tools: ["pay"], env_vars: ["A", { name: "B" }] };
  const servers = { up: { ...upstream(), ...lists }, off: { ...upstream(), enabled: false } };
  write(".codex/config.toml", toml.stringify({ mcp_servers: servers }));

  await pawl("init", { env: { A: "1", B: "2" } });
  expect(usesIn(read("workflow.yaml"))).toEqual(["up.echo"]);
  expect(parse(read("workflow.yaml")).servers.up.env).toMatchObject({ A: "${A}", B: "${B}" });
});

test("init names the variables of an envFile, and copies none of their values", async () => {
  const { json, write, read, upstream } = home();
  write(".env", "# mine\nTENANT=sesame\n");
  const up = { ...upstream("--stderr", "${workspaceFolder}${/}x"), envFile: "${workspaceFolder}/.env" };
  write(".cursor/mcp.json", JSON.stringify({ mcpServers: { up, lost: { ...upstream(), envFile: "gone.env" } } }));

  const made = await json("init");
  expect(made).toMatchObject({ servers: ["up"], variables: ["TENANT"], skipped: [{ server: "lost" }] });
  expect(made.skipped[0].reason).toMatch(/gone\.env: there is no such file/);
  expect(read("workflow.yaml")).not.toContain("sesame");
});

test("init takes the secrets out of JSON in a value, and leaves it JSON", async () => {
  const { json, write, read, upstream } = home();
  const env = {
    HEADERS: '{"Authorization": "Bearer sesame-1", "Version": "1"}',
    TIGHT: '{"db":{"password":"sesame-2","port":5},"note":"it\'s so"}',
    ESCAPED: JSON.stringify({ token: 'sesame"3' }),
    PLAIN: { depth: 2 },
  };
  write(".mcp.json", JSON.stringify({ up: { ...upstream(), env } }));
  await json("init");
  expect(parse(read("workflow.yaml")).servers.up.env).toEqual({
    HEADERS: '{"Authorization": "Bearer ${HEADERS_AUTHORIZATION}", "Version": "1"}',
    TIGHT: '{"db":{"password":"${TIGHT_PASSWORD}","port":5},"note":"it\'s so"}',
    ESCAPED: "${ESCAPED}",
    PLAIN: '{"depth":2}',
  });
});

test("init reads this project's part of ~/.claude.json, and then Gemini CLI's user settings", async () => {
  const { pawl, write, read, upstream, folder, path } = home();
  const env = { CLAUDE_CONFIG_DIR: path("user"), GEMINI_CLI_HOME: path("user"), PLACE: "here" };
  const init = async (file) => JSON.parse((await pawl("init", file, "--json", { env })).stdout);
  const both = upstream("--stderr", "in-$PLACE-$unset");
  write("user/.gemini/settings.json", JSON.stringify({ mcpServers: { both, off: upstream() } }));
  write("user/.gemini/mcp-server-enablement.json", JSON.stringify({ off: { enabled: false } }));
  expect(await init("a.yaml")).toMatchObject({ servers: ["both"] });
  expect(read("a.yaml")).toContain("in-${PLACE}-$unset");

  const projects = {
    [folder]: { mcpServers: { both: upstream() }, disabledMcpServers: ["off"], history: "x".repeat(3e6) },
    [path("other")]: { mcpServers: { other: upstream() } },
  };
  const mcpServers = { both: upstream("--fail-start"), user: upstream(), off: upstream() };
  write("user/.claude.json", JSON.stringify({ mcpServers, projects }));
  expect(await init("b.yaml")).toMatchObject({ servers: ["both", "user"], skipped: [] });
});

test("init finds out that a server speaks SSE, keeps its names, and keeps one that wants a sign-in", async (context) => {
  const { pawl, write, read } = home();
  let session: SSEServerTransport;
  const http = createServer(async (request, response) => {
    if (request.url === "/private") return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    if (request.url.startsWith("/messages")) return session.handlePostMessage(request, response);
    if (request.method !== "GET") return response.writeHead(405).end();
    const server = new McpServer({ name: "old", version: "1" });
    server.registerTool("get-sum", {}, () => ({ content: [] }));
    session = new SSEServerTransport("/messages", response);
    await server.connect(session);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => void http.close());
  const origin = `http://127.0.0.1:${http.address().port}`;
  const crm = { url: `${origin}/private`, oauth: { clientId: "me", clientSecret: "sesame" } };
  write(
    ".codeium/windsurf/mcp_config.json",
    JSON.stringify({ mcpServers: { old: { serverUrl: `${origin}/events` }, crm } }),
  );

  expect((await pawl("init")).stdout).toContain("pawl login workflow.yaml crm");
  const { servers, states } = parse(read("workflow.yaml"));
  expect(servers).toEqual({
    old: { type: "sse", url: `${origin}/events` },
    crm: { url: crm.url, oauth: { client_id: "me", client_secret: "${CRM_CLIENT_SECRET}" } },
  });
  expect(states.changing.tools["get-sum"].use).toBe("old.get-sum");
});

test("install leaves a server of the workflow's name alone, and keeps one entry once that is removed", async () => {
  const { json, write, read } = home();
  const pronto = { command: { path: "node", args: ["shop.js"] } };
  const path = ".config/zed/settings.json";
  write(path, JSON.stringify({ context_servers: { pronto } }));
  expect(await json("install", "zed", PRONTO)).toMatchObject({
    name: "pawl-pronto",
    enabled: true,
    direct: ["pronto"],
  });

  const { pronto: kept, ...ours } = JSON.parse(read(path)).context_servers;
  expect(kept).toEqual(pronto);
  write(path, JSON.stringify({ context_servers: ours }));
  await json("install", "zed", PRONTO);
  expect(JSON.parse(read(path)).context_servers).toEqual(ours);
});

test("install warns when the client's settings would not load the new entry", async () => {
  const { pawl, write } = home();
  write(".gemini/settings.json", JSON.stringify({ mcp: { allowed: ["other"] } }));
  expect((await pawl("install", "gemini", PRONTO)).stderr).toContain('keep "pronto" turned off');
});

test("install passes on where this shell's ledger is, and stores no secret of it unasked", async () => {
  const { pawl, path } = home();
  const print = (env) => pawl("install", "cursor", PRONTO, "--print", { env });
  const [file, database] = await Promise.all([
    print({ PAWL_LEDGER: "team.db" }),
    print({ PAWL_LEDGER: ["postgres://me:", "sesame", "@127.0.0.1/db"].join(""), PAWL_KEY: "sesame".repeat(3) }),
  ]);
  const env = { PAWL_HOME: path("home"), PAWL_LEDGER: path("team.db") };
  expect([JSON.parse(file.stdout).mcpServers.pronto, file.stderr]).toMatchObject([{ type: "stdio", env }, ""]);
  expect(database.stderr).toMatch(/--env PAWL_LEDGER=[\s\S]*--env PAWL_KEY=/);
  expect(database.stdout + database.stderr).not.toContain("sesame");
});

test("install keeps comments, makes a backup, and warns of a way round the gate", async () => {
  const { pawl, write, read } = home();
  const before =
    '{\n  // mine\n  "servers": {\n    "shop": { "command": "node", "args": ["/x/shop.js"] }, // old\n  },\n}\n';
  write(".vscode/mcp.json", before);
  const { stderr } = await pawl("install", "vscode", PRONTO);
  expect(stderr).toContain('"shop" still reaches a gated server directly');
  expect(read(".vscode/mcp.json")).toMatch(/\/\/ mine[\s\S]*"type": "stdio"[\s\S]*\/\/ old/);
  expect(read(".vscode/mcp.json.bak")).toBe(before);
});

test("install replaces its own table in Codex's TOML, and keeps the rest", async () => {
  const { pawl, write, read } = home();
  const own = '[mcp_servers.pronto]\ncommand = "pawl"\nargs = ["serve", "old.yaml"]\n\n';
  write(".codex/config.toml", `# mine\nmodel = "m" # why\n\n${own}# next\n[other]\na = 1\n`);
  await pawl("install", "codex", PRONTO, "--env", "A=b=c");
  const text = read(".codex/config.toml");
  expect(text).toContain('# mine\nmodel = "m" # why\n\n# next\n[other]\na = 1\n');
  const { args, env } = toml.parse(text).mcp_servers.pronto;
  expect([args.slice(1), env.A]).toEqual([["serve", PRONTO, "--tools", "fixed"], "b=c"]);
});

test("a printed entry starts from any folder, and --print writes nothing", async () => {
  const { pawl, path } = home();
  const { pronto } = JSON.parse((await pawl("install", "claude-code", PRONTO, "--print")).stdout).mcpServers;
  expect([pronto.command, existsSync(path(".mcp.json"))]).toEqual([process.execPath, false]);
  const agent = await connectAgent(new StdioClientTransport({ ...pronto, cwd: path("") }));
  const names = await agent.names();
  await agent.close();
  expect(names).toContain("start_refund");
});

test("install refuses a missing variable and a broken config, and changes nothing", async () => {
  const { pawl, write, read } = home();
  write(".cursor/mcp.json", '{ "mcpServers": ');
  const needy = write("w.yaml", 'pawl: 1\nname: t\nvars: { a: "${NEEDED}" }\n');
  const [unset, broken] = await Promise.all([
    pawl("install", "zed", needy, { env: { NEEDED: "only in this shell" } }),
    pawl("install", "cursor", PRONTO),
  ]);
  expect(unset.stderr).toMatch(/NEEDED is not set[\s\S]*--env/);
  expect([unset.code, broken.code, read(".cursor/mcp.json")]).toEqual([2, 2, '{ "mcpServers": ']);
});
