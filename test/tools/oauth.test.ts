import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import pino from "pino";
import { describe, expect, test } from "vitest";
import { accountsIn } from "../../src/app/accounts.js";
import { systemClock } from "../../src/common/clock.js";
import { createToolbox } from "../../src/tools/index.js";
import { loginKey } from "../../src/tools/oauth/accounts.js";
import { signIn } from "../../src/tools/oauth/sign-in.js";
import { postgresPlace, sqlitePlace } from "../ledger/places.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { PAWL, sandbox } from "../support/sandbox.js";
import { agree, hostedServer, ROBOT } from "./hosted.js";

const OPEN = { open: { allow: ["up.*"] } };

async function login({ env }, ...args) {
  const child = spawn(process.execPath, [PAWL, "login", ...args, "--no-browser"], { env });
  const exited = once(child, "exit");
  for await (const line of createInterface({ input: child.stderr })) if (line.startsWith("http")) await agree(line);
  return (await exited)[0];
}

test("serve names the login command, follows a login and a logout at once, and records no token", async (context) => {
  const hosted = await hostedServer(context);
  const box = sandbox();
  const workflow = box.workflow({ servers: { up: { url: hosted.url } }, states: OPEN });
  const agent = await box.connect(workflow);
  expect((await agent.call("whoami")).text).toContain(`pawl login ${workflow} up`);

  expect(await login(box, workflow, "up")).toBe(0);
  await expect.poll(() => agent.names()).toContain("whoami");
  expect((await agent.call("whoami")).text).toContain(hosted.secrets[0]);
  expect(await box.json("check", workflow)).not.toContainEqual(expect.objectContaining({ severity: "error" }));

  const refused = await agent.call("save");
  expect(refused).toMatchObject({ code: "unavailable", text: expect.stringContaining("up --scope notes:write") });
  expect(await login(box, workflow, "up", "--scope", "notes:write")).toBe(0);
  await hosted.revokeAccess();
  expect((await agent.call("save")).text).toContain("Saved 1");
  await agent.call("whoami");
  expect(hosted.grants).toEqual(["authorization_code", "authorization_code", "refresh_token"]);

  const stored = readdirSync(box.path("home")).map((name) => readFileSync(box.path(`home/${name}`), "latin1"));
  expect(stored.join()).toContain("You came with [redacted:");
  for (const secret of hosted.secrets) expect([...stored, agent.stderr()].join()).not.toContain(secret);

  expect(await box.json("logout", workflow, "up")).toEqual({ server: "up", forgotten: true });
  expect((await agent.call("whoami")).text).toContain("pawl login");
});

test("client credentials need no login, and a token that is refused is replaced", async (context) => {
  const hosted = await hostedServer(context);
  const { workflow, connect, pawl } = sandbox();
  const oauth = { ...ROBOT, grant: "client_credentials", scopes: ["notes:write"], issuer: hosted.issuer };
  const servers = {
    up: { url: hosted.url, oauth },
    wrong: { url: hosted.url, oauth: { ...oauth, client_secret: "not-the-secret" } },
    astray: { url: hosted.url, oauth: { ...oauth, issuer: `${hosted.issuer}/other` } },
  };
  const path = workflow({ servers, states: { open: { allow: ["up.save", "wrong.whoami", "astray.other"] } } });
  const agent = await connect(path);
  expect((await agent.call("save")).text).toContain("Saved 1");
  await hosted.revokeAccess();
  expect((await agent.call("whoami")).text).toContain("invalid_client");
  expect((await agent.call("other")).text).toContain('"oauth.issuer" is');
  expect((await agent.call("save")).text).toContain("Saved 2");
  expect(await pawl("login", path, "up")).toMatchObject({ code: 2, stderr: expect.stringContaining("takes no login") });
});

/** Processes that share a ledger, each as a toolbox with a handle of its own. */
async function replicas(context, place) {
  const hosted = await hostedServer(context);
  const server = { type: "http", url: hosted.url, headers: {} };
  const openAccounts = async () => accountsIn(await place.open(), { name: "test", path: "w.yaml" }, () => {});
  const accounts = await openAccounts();
  let skewMs = 0;
  const clock = { ...systemClock, now: () => Date.now() + skewMs };
  return {
    hosted,
    accounts,
    key: loginKey(accounts, "up", server),
    clock,
    skip: (ms) => {
      skewMs += ms;
    },
    signIn: (onReturn) => signIn({ name: "up", server, accounts, moreScopes: [], show: (url) => agree(url, onReturn) }),
    async start(url = hosted.url) {
      const toolbox = createToolbox({
        servers: { up: { ...server, url } },
        localTools: {},
        accounts: await openAccounts(),
        maskText: String,
        logger: pino({ level: "silent" }),
        clock,
      });
      context.onTestFinished(() => toolbox.close());
      const call = () => toolbox.send({ use: "up.whoami", arguments: {}, timeoutMs: 60_000 });
      return { call, close: toolbox.close };
    },
  };
}

describe.each(["SQLite", ...(hasPostgres ? ["PostgreSQL"] : [])])("on %s", (store) => {
  test("one process refreshes while the others wait, also when the first to try has died", async (context) => {
    const cluster = store === "PostgreSQL" ? await startPostgres() : undefined;
    context.onTestFinished(() => cluster?.remove());
    const place = cluster ? postgresPlace(await cluster.createDatabase()) : sqlitePlace();
    const { hosted, signIn, start, accounts, key, clock, skip } = await replicas(context, place);
    await signIn();
    const processes = await Promise.all([start(), start(), start()]);
    const callAll = async () => {
      const answers = await Promise.all([...processes, ...processes].map(({ call }) => call()));
      expect(answers.map(({ kind }) => kind)).toEqual(Array(6).fill("result"));
    };
    await callAll();
    hosted.beforeGrant = () => delay(150);
    skip(3600_000);
    await callAll();
    await hosted.revokeAccess();
    await callAll();

    const { version } = await accounts.store.load(key);
    expect(await accounts.store.lease(key, version, { now: clock.now(), until: clock.now() + 300 })).toBe(true);
    await hosted.revokeAccess();
    await callAll();
    expect(hosted.grants).toEqual(["authorization_code", ...Array(3).fill("refresh_token")]);
  });
});

test("a login outlives an outage and a shutdown during a refresh, and ends when it is revoked", async (context) => {
  const { hosted, signIn, start, skip } = await replicas(context, sqlitePlace());
  await signIn();
  const [first, second] = await Promise.all([start(), start()]);
  hosted.isDown = true;
  skip(3570_000);
  expect((await first.call()).kind).toBe("result");
  skip(60_000);
  expect(await first.call()).toMatchObject({ kind: "unsent", message: expect.stringContaining("be refreshed") });

  hosted.isDown = false;
  await new Promise((resolve) => {
    hosted.beforeGrant = () => {
      resolve();
      return delay(150);
    };
    void first.call();
  });
  await first.close();
  expect(hosted.grants).toEqual(["authorization_code", "refresh_token"]);
  expect((await second.call()).kind).toBe("result");

  await Promise.all([hosted.revokeAccess(), hosted.revokeRefresh()]);
  expect(await second.call()).toMatchObject({
    kind: "unsent",
    message: expect.stringContaining("pawl login w.yaml up"),
  });
});

test("a token is got for, and goes to, only the server that it is meant for", async (context) => {
  const { hosted, signIn, start } = await replicas(context, sqlitePlace());
  await expect(signIn((url) => url.searchParams.set("iss", `${hosted.issuer}/other`))).rejects.toThrow(/issuer/i);
  await expect(signIn((url) => url.searchParams.delete("code"))).rejects.toThrow("Access was not granted");
  hosted.resource = `${hosted.issuer}/other`;
  await expect(signIn()).rejects.toThrow("not its own address");
  expect(hosted.grants).toEqual([]);

  hosted.resource = hosted.url;
  await signIn(async (url) => expect((await fetch(url.href.replace("state=", "state=x"))).status).toBe(400));
  const moved = await start(`${hosted.url}/moved`);
  expect((await moved.call()).message).toContain("pawl login");
  expect(hosted.requests.filter(({ bearer }) => bearer)).toEqual([]);
});
