import { afterAll, describe, expect, test } from "vitest";
import { loadRules } from "../../src/analysis/load-rules.js";
import { findScenarioFile, runScenarioFile } from "../../src/analysis/scenarios/index.js";
import { inProject, sandbox } from "../support/sandbox.js";

const DESK = inProject("test/scenarios/desk.yaml");
const desk = await loadRules(DESK);
const { write: save, pawl } = sandbox({ onFinished: afterAll });
const withSteps = (...steps) =>
  save("steps.yaml", `scenarios:\n  - name: one\n    steps:\n${steps.map((step) => `      - ${step}\n`).join("")}`);

describe("pawl test", () => {
  test("sets the caller, changes it, and approves as one person or as all who are needed", async () => {
    const { stdout } = await pawl("test", inProject("test/scenarios/callers.yaml"), "--json");
    expect(JSON.parse(stdout)).toMatchObject({ passed: 5, failed: 0 });
  });

  test("finds the scenarios beside the workflow, and needs neither upstream nor environment", async () => {
    const { code, stdout } = await pawl("test", DESK, "--json");
    const { scenarios, ...counts } = JSON.parse(stdout);
    expect(scenarios.flatMap(({ failures }) => failures)).toEqual([]);
    expect({ code, ...counts }).toEqual({ code: 0, passed: 7, failed: 0 });
  });

  test("names the line of a failure, with both values, and exits 1", async () => {
    const path = withSteps("wait: 1m", "expect:\n          status: active\n          state: serving");
    const { code, stdout } = await pawl("test", DESK, path);
    expect(code).toBe(1);
    expect(stdout).toContain(`${path}:7: state is not as expected`);
    expect(stdout).toMatch(/expected {2}"serving"\n +actual {4}\["greeting"\]/);
  });

  test("a variable from the environment needs a value, from there or from the scenario", async () => {
    const rules =
      "pawl: 1\nname: notes\nvars:\n  folder: ${NOTES_THAT_ARE_NOT_SET}\ninstructions: In ${{ vars.folder }}";
    const notes = await loadRules(save("notes.yaml", rules));
    await expect(runScenarioFile(notes, withSteps("expect: { status: active }"))).rejects.toThrow(
      /steps.yaml:2:.*vars.folder needs an environment variable.*this scenario's vars/s,
    );
    const given = "scenarios: [{ name: one, vars: { folder: /notes }, steps: [expect: { instructions: In /notes }] }]";
    expect(await runScenarioFile(notes, save("given.yaml", given))).toMatchObject([{ passed: true }]);
  });

  test("says where scenarios belong when there are none", () => {
    expect(() => findScenarioFile(save("lonely.yaml", ""))).toThrow(
      expect.objectContaining({ code: "invalid_input", hint: expect.stringContaining("lonely.test.yaml") }),
    );
  });
});

describe("a scenario fails", () => {
  test.each([
    ["outcome: refused", "success"],
    ["code: denied", null],
    ["says: Sorry", "Done."],
    ["status: waiting", "active"],
    ["offer: [identify]", ["identify", "search_help"]],
    ["offered: refund", ["identify", "search_help"]],
    ["not_offered: [refund, identify]", ["identify", "search_help"]],
    ["instructions: Goodbye", ["Ask who is calling about ."]],
    ["vars: { refunded: 1 }", 0],
    ["sent: []", [{ use: "shop.search_help", arguments: { q: 1 } }]],
    ["sent: [{ use: shop.search_help, arguments: {} }]", [{ use: "shop.search_help", arguments: { q: 1 } }]],
  ])("on a false %s", async (claim, actual) => {
    const [result] = await runScenarioFile(
      desk,
      withSteps(`{ call: search_help, arguments: { q: 1 }, expect: { ${claim} } }`),
    );
    expect(result).toMatchObject({ passed: false, failures: [{ line: 4, actual }] });
  });

  test.each([
    ["call: refund", "outcome is not as expected"],
    ["call: identify", "The workflow needs the result of shop.find_customer {}, and none is given."],
    ["approve: true", "No approval is pending."],
    ["minion: submit", "No minion is at work."],
    ["resume: true", "The run is active, not frozen."],
  ])("when `%s` can't set the scene", async (step, message) => {
    const [result] = await runScenarioFile(desk, withSteps(step, "expect: { status: active }"));
    expect(result?.failures).toMatchObject([{ line: 4, message }]);
  });
});

test.each([
  ["call: identify", "this scenario expects nothing"],
  ["expect: { vars: {} }", "this expects nothing"],
  ["expect: { stat: done }", 'Did you mean "state"?'],
  ["expect: { state: greting }", 'Did you mean "greeting"?'],
  ["expect: { not_offered: refunt }", 'Did you mean "refund"?'],
  ["expect: { vars: { teir: gold } }", 'Did you mean "tier"?'],
  ["expect: { outcome: success }", "outcome belongs to a call"],
  ["{ call: identify, item: 1 }", "item belongs to a minion's step"],
  ["{ call: identify, wait: 1m }", "this step has call already"],
  ["{ call: identify, result: 1, error: 2 }", "can't give both result and error"],
  ["{ wait: soon }", "must be a duration"],
  ["{ call: identify, answers: { shop.get_profil: { result: 1 } } }", 'Did you mean "shop.get_profile"?'],
  ["{ call: identify, answers: { shop.get_profile: { tier: gold } } }", 'unknown key "tier"'],
])("a file with `%s` is refused", async (step, message) => {
  await expect(runScenarioFile(desk, withSteps(step))).rejects.toThrow(message);
});

test("a scenario plays the part of minions, and a call can't pass them by", async () => {
  const path = inProject("test/scenarios/crew.yaml");
  const crew = await loadRules(path);
  expect(await runScenarioFile(crew, findScenarioFile(path))).toMatchObject([{ failures: [] }]);
  const [early] = await runScenarioFile(crew, withSteps("{ call: merge, expect: { state: done } }"));
  expect(early?.failures).toMatchObject([{ message: "This call would wait its turn." }]);
});
