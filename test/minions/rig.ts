import { onTestFinished } from "vitest";
import { z } from "zod";
import { openApp } from "../../src/app/open-app.js";
import { openLedger } from "../../src/ledger/index.js";
import { startGoal, workGoal } from "../../src/minions/index.js";
import { defineTool } from "../../src/tools/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { modelEndpoint } from "../support/model-endpoint.js";
import { sandbox } from "../support/sandbox.js";

export const API_KEY = ["minion", "test", "0123456789abcdef"].join("-");
const ANSWER = { type: "object", properties: { answer: { type: "number" } }, required: ["answer"] };
export const done = { final: "success" };

/** A state whose minion hands in a number. */
export const asking = (more = {}) => ({
  minion: {},
  output: ANSWER,
  set: { answer: "${{ result.answer }}" },
  next: "done",
  ...more,
});

/** A state whose minions hand in one number for each item. */
export const fannedOut = (items, { each, ...more } = {}) =>
  asking({ minion: { each: { in: items, ...each } }, set: { results: "${{ result }}" }, ...more });

export async function scripted(script, onFinished = onTestFinished) {
  const endpoint = await modelEndpoint(script);
  onFinished(endpoint.close);
  return endpoint;
}

/** What every workflow here has, with one model at `url`. */
export const withModel = ({ url }, { states, vars, model, ...rest }) => ({
  models: { small: { provider: "openai-compatible", model: "tiny", url, api_key: API_KEY, ...model } },
  vars: { answer: 0, results: [], ...vars },
  states: { ...states, done },
  ...rest,
});

/**
 * A workflow in this process, with a scripted model and the tools `local.read`, `local.write` and `local.files.read`,
 * which return their arguments. `reopen` stands for the next process.
 */
export async function crew(definition, script, { clock } = {}) {
  const endpoint = await scripted(script);
  const initial = Object.keys(definition.states)[0];
  const workflow = defineWorkflow({ pawl: 1, name: "test", initial, ...withModel(endpoint, definition) });
  const ledger = await openLedger(sandbox().ledgerPath);
  const sent = [];
  const tool = (effect) =>
    defineTool({
      description: `A ${effect}.`,
      input: z.looseObject({}),
      effect,
      run(args) {
        sent.push({ tool: effect, ...args });
        return args;
      },
    });
  const open = () =>
    openApp({
      workflow,
      ledger,
      clock,
      tools: { read: tool("read"), write: tool("write"), "files.read": tool("read") },
    });
  let app = await open();
  onTestFinished(() => app.runs.close().then(() => ledger.close()));

  const goal = { goal: "The goal.", runName: "job", owner: "test" };
  return {
    requests: endpoint.requests,
    refused: endpoint.refused,
    received: endpoint.received,
    sent,
    work: () => workGoal(app, goal),
    start: async () => (await startGoal(app, goal)).host,
    async reopen() {
      await app.runs.close();
      app = await open();
    },
    async events(type) {
      const events = await ledger.eventsAfter(await app.runs.newestNamed("job"), 0);
      return events.filter((event) => event.type === type).map(({ data }) => data);
    },
  };
}
