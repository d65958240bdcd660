import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, onTestFinished } from "vitest";
import { openLedger } from "../../src/ledger/index.js";
import * as library from "../../src/library.js";
import { createOperatorClient } from "../../src/operator/client.js";
import { createOperatorApi, localSender } from "../../src/operator/index.js";
import { connectAgent, sandbox } from "../support/sandbox.js";

export const OPEN = { type: "object", additionalProperties: true };

/** The operator API in this process, with its client. */
export async function openApi(path, options = {}, context = { onTestFinished }) {
  const ledger = await openLedger(path, { env: {} });
  const api = createOperatorApi({ ledger, ...options });
  const fetch = (url, init) => api.fetch(new Request(url, init), localSender("operator:test"));
  context.onTestFinished(async () => {
    await api.close();
    await ledger.close();
  });
  const request = (route, init) => fetch(`http://localhost/api/${route}`, init);
  return { ledger, fetch, request, operator: createOperatorClient({ fetch, baseUrl: "http://localhost" }) };
}

/**
 * A real client on the run `job` of a workflow. The command is what is under test; `operator` is a quicker way to set
 * a scene or to look at the outcome. The run is served in this process, which is quicker too, unless `ownProcess` is set.
 */
export async function serve(definition, { ownProcess = false, ...client } = {}) {
  const box = sandbox();
  const file = box.workflow(typeof definition === "function" ? definition(box) : definition);
  const connect = () =>
    ownProcess
      ? box.connect(file, { flags: ["--tools", "dynamic", "--run", "job"] })
      : connectHere(file, box.ledgerPath, client);
  const agent = await connect();
  await agent.call("pawl_status");
  const api = await openApi(box.ledgerPath);
  const events = async (type) =>
    (await api.operator.events("job", { limit: 1000 })).events.filter((event) => event.type === type);
  const nextApproval = async () => {
    await expect.poll(() => api.operator.approvals()).not.toEqual([]);
    return (await api.operator.approvals())[0].id;
  };
  const sentArguments = () => box.sent().map((call) => call.arguments);
  return { ...box, ...api, file, agent, connect, events, nextApproval, sentArguments };
}

async function connectHere(file, ledgerPath, client) {
  const [workflow, ledger] = [await library.loadWorkflow(file), await openLedger(ledgerPath, { env: {} })];
  const [clientSide, transport] = InMemoryTransport.createLinkedPair();
  const server = await library.serve({ workflow, ledger, transport, view: "dynamic", run: "job" });
  let closing = null;
  const close = () => {
    closing ??= server.close().then(() => ledger.close());
    return closing;
  };
  onTestFinished(close);
  return Object.assign(await connectAgent(clientSide, client), { close });
}
