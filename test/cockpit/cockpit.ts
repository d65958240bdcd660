import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { mintSignInLink, stopDaemon } from "../../src/daemon/control.js";
import { openLedger } from "../../src/ledger/index.js";
import { createOperatorClient, hasEnded } from "../../src/operator/client.js";
import { bearer, steadyPort } from "../daemon/rig.js";
import { modelEndpoint } from "../support/model-endpoint.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";
import { connectAgent, sandbox } from "../support/sandbox.js";
import { hasChromium, launchChromium } from "./chromium.js";

/** A call that waits for a person waits for as long as its test may take, however busy the machine is. */
const HELD = "2m";
export const PATIENT = { timeout: 120_000 };

const DESK = {
  name: "desk",
  vars: { verified: false },
  states: {
    open: {
      kind: "verification",
      tools: {
        echo: { use: "up.echo" },
        write: { use: "up.write" },
        send: { use: "up.write", approval: { by: "operator", message: "Send ${{ args.to }}?", wait: HELD } },
        refund: { use: "up.write", approval: { from: ["finance"], count: 2, wait: HELD } },
        verify: { set: { verified: true } },
        close: { when: "vars.verified", goto: "closing" },
        escalate: { goto: "with_a_person" },
      },
    },
    closing: {
      initial: "last_words",
      states: { last_words: { kind: "processing", tools: { finish: { goto: "done" } } } },
    },
    with_a_person: {
      kind: "handoff",
      tools: {
        settle: {
          by: "operator",
          input: {
            type: "object",
            properties: { note: { type: "string" }, credit: { type: "number", maximum: 50 } },
            required: ["note", "credit"],
          },
          goto: "done",
        },
      },
    },
    done: { final: "success" },
  },
};

export type Cockpit = Awaited<ReturnType<typeof startCockpit>>;

/**
 * Declares a suite once for each kind of ledger, with a cockpit of its own that is ready when its tests begin.
 * `-t SQLite` runs one of the two.
 *
 *     describeCockpit("the inbox", (cockpit) => test("…", () => cockpit.open("/inbox")));
 */
export function describeCockpit(title, declare: (cockpit: Cockpit) => void, options = {}) {
  for (const [store, isInstalled] of Object.entries({ SQLite: true, PostgreSQL: hasPostgres })) {
    describe.skipIf(!hasChromium || !isInstalled)(`${title}, on ${store}`, () => {
      const cleanups = [];
      const cockpit = {} as Cockpit;
      beforeAll(async () => {
        const onFinished = (cleanup) => cleanups.unshift(cleanup);
        Object.assign(cockpit, await startCockpit({ ...options, store, onFinished }));
      });
      afterAll(async () => {
        for (const cleanup of cleanups) await cleanup();
      });
      declare(cockpit);
    });
  }
}

/**
 * One browser, daemon and sign-in, for tests that each work in runs of their own. `workflows` writes more files for the
 * daemon to serve beside the desk, and returns their paths.
 */
export async function startCockpit({ onFinished, store = "SQLite", workflows = (_box) => [] }) {
  const postgres = store === "PostgreSQL" ? await startPostgres() : undefined;
  if (postgres) onFinished(postgres.remove);
  const database = await postgres?.createDatabase();
  const box = sandbox({ onFinished, env: database ? { PAWL_LEDGER: database } : {} });
  const ledgerPath = database ?? box.ledgerPath;
  const model = await modelEndpoint(() => ({ text: "A person should see this.", calls: [["escalate", {}]] }));
  onFinished(model.close);
  const models = { scripted: { provider: "openai-compatible", model: "scripted", url: model.url } };
  const workflow = box.workflow({ ...DESK, models });
  const port = await steadyPort();
  const files = [workflow, ...(await workflows(box))];
  const startDaemon = () => box.json("daemon", "start", ...files, "--port", port);
  const daemon = await startDaemon();
  onFinished(() => stopDaemon(daemon));
  const ledger = await openLedger(ledgerPath, { env: box.env });
  onFinished(() => ledger.close());
  const browser = await launchChromium();
  onFinished(() => browser.close());

  const origin = daemon.url;
  const signingIn = await browser.newPage();
  await signingIn.goto((await mintSignInLink(daemon)).url);
  const storageState = await signingIn.context().storageState();
  await signingIn.close();

  const token = async (grant) => (await ledger.createToken({ ...grant, createdAt: Date.now() })).token;
  const client = async (grant) => {
    const headers = bearer(await token(grant));
    const withToken = (url, init) => fetch(url, { ...init, headers: { ...init.headers, ...headers } });
    return createOperatorClient({ baseUrl: origin, fetch: withToken });
  };

  return {
    ...box,
    ledgerPath,
    ledger,
    origin,
    sent: () => box.sent().map((call) => call.arguments),
    stopDaemon: () => stopDaemon(daemon),
    startDaemonAgain: startDaemon,

    token,
    /** The API, as the bearer of a new token. */
    client,

    /** For `afterEach`. What a test leaves waiting, as when it fails, would otherwise fail the next ones too. */
    async emptyInbox() {
      const operator = await client({ role: "operator" });
      const inbox = await operator.inbox();
      for (const { run, id } of inbox.doubts) await operator.resolve(run, { write: id, done: false });
      const runs = new Set(Object.values(inbox).flatMap((items) => items.map(({ run }) => run)));
      // Settling its doubt may have ended a run.
      for (const run of runs) if (!hasEnded((await operator.run(run)).status)) await operator.cancel(run);
    },

    /** A client of the daemon, on the run of this name. */
    async agent(run, workflowName = "desk") {
      const headers = bearer(await token({ role: "agent", run }));
      const url = new URL(`/mcp/${workflowName}?tools=dynamic`, origin);
      const agent = await connectAgent(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
      onTestFinished(() => agent.close());
      return agent;
    },

    /** A client of `pawl serve`, whose changes reach the daemon only through the ledger. */
    desktopAgent: (run, file = workflow) => box.connect(file, { flags: ["--tools", "dynamic", "--run", run] }),

    /** A page that fails its test when a script throws, the policy blocks something, or a request leaves the daemon. */
    async open(path, options = {}) {
      const page = await browser.newPage({ baseURL: origin, storageState, ...options });
      const problems = [];
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("console", (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
      page.on("request", (request) => request.url().startsWith(origin) || problems.push(request.url()));
      onTestFinished(async () => {
        await page.close();
        expect(problems).toEqual([]);
      });
      await page.goto(path);
      return page;
    },
  };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const region = (within, name) => within.getByRole("region", { name, exact: true });

/** For `await textOf(locator).toContain(…)`, which waits until it holds. */
export const textOf = (locator) => expect.poll(() => locator.textContent());
