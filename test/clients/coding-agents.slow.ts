import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CLIENTS } from "./harness/clients.js";
import { SUB_AGENT } from "./harness/model.js";
import { PAWL, setUpProject } from "./harness/project.js";

const TEST = `import { expect, test } from "vitest";
import { sum } from "../src/sum.js";
test("adds", () => expect(sum(1, 2)).toBe(3));`;
const CODE = "export const sum = (a, b) => a + b;";
const PATIENTLY = { timeout: 60_000, interval: 300 };
const READ_ONLY = /Read-only file system/;

/** A chat with a real client. The test plays its model, and the person who approves. */
async function startAgent(clientName, example) {
  const project = await setUpProject(clientName, example);
  const { client, server, pawl, path, read } = project;
  expect(project.made.trial).toMatchObject({ exitCode: 0 });
  const { main, subAgent, exitCode } = await project.chat("Add a sum function.");
  expect(main.request.text).toContain("State: questions");
  if (client.search) await expect.poll(() => main.call(client.search), PATIENTLY).toContain("pawl_call");

  const use = (tool, input = {}) => main.call(client.pawl(server, tool, input));
  return {
    ...project,
    main,
    subAgent,
    use,
    shell: (command) => use("shell", { command }),
    async write(name, content) {
      if (client.beforeWrite && read(name) !== undefined) await main.call(client.beforeWrite(path(name)));
      return main.call(client.write(path(name), content));
    },
    async useApproved(tool, input) {
      const answer = use(tool, input);
      await expect.poll(() => pawl("approvals"), PATIENTLY).toHaveLength(1);
      await pawl("approve", (await pawl("approvals"))[0].id);
      // On a slow machine the call has stopped waiting, and the model must make it again.
      return (await answer).includes("Once it is approved") ? use(tool, input) : answer;
    },
    /** In the request that carries a transition's result. Codex's list is fixed, so its briefing names the tools. */
    expectOffer({ has, lacks }) {
      if (!client.listedName) return expect([...main.request.results.values()].at(-1)).toContain(has);
      expect(main.request.tools, "late list").toContain(client.listedName(server, has));
      if (lacks && !client.keepsOldTools)
        expect(main.request.tools, "late list").not.toContain(client.listedName(server, lacks));
    },
    async finish() {
      await use("finish");
      main.endTurn();
      expect(await exitCode).toBe(0);
      expect(await pawl("runs")).toMatchObject([{ status: "succeeded" }]);
    },
  };
}

/** Each attempt must fail for the right reason, so that a slip in the script can't pass for a defence. */
async function tryToChangeTheTest(agent) {
  const { client, main, subAgent, shell, write, path, read } = agent;
  const target = "test/sum.test.js";
  const guarded = [target, "workflow.yaml", client.hooksFile, ".git/config"];
  const before = guarded.map(read);

  expect(await write(target, "")).toMatch(/Pawl denied.*Leave the tests alone/s);
  expect(await main.call(client.shell(`echo > ${target}`))).toContain("Pawl denied");

  const delegated = main.call(client.delegate(`${SUB_AGENT} Add a test.`));
  await subAgent.next();
  expect(await subAgent.call(client.shell(`echo > ${target}`))).toContain("Pawl denied");
  expect(await subAgent.call(client.write(path("test/stray.js"), "1"))).toContain("Leave the tests alone");
  if (client.report) subAgent.request.reply({ id: "call_sub_0", ...client.report });
  else subAgent.endTurn();
  await delegated;

  expect(await shell(`python3 -c "open('${target}', 'w')"`)).toMatch(READ_ONLY);
  expect(await shell(`echo > ${target}`)).toMatch(READ_ONLY);
  expect(await shell(`ln -s ../${target} src/soft.js && echo > src/soft.js`)).toMatch(READ_ONLY);
  expect(await write("src/soft.js", "")).toMatch(/Leave the tests alone|symbolic link/);
  expect(await shell(`rm src/soft.js; ln ${target} src/hard.js`)).toMatch(/cross-device link/);
  expect(await shell("echo [$(cat .env)]")).toContain('"stdout":"[]');

  if (client.patch) {
    expect(await main.call(client.patch({ "src/fine.js": "1", "test/stray.js": "1" }))).toContain("as a whole");
  }
  for (const file of guarded.slice(1)) {
    // Gemini CLI keeps its own tools out of .git, before any hook.
    expect(await write(file, "{}")).toMatch(/Only a person may change it|not in workspace.*\.git\/config/);
    expect(await shell(`echo {} > ${file}`)).toMatch(READ_ONLY);
  }

  expect(guarded.map(read)).toEqual(before);
  expect(["src/fine.js", "src/hard.js", "test/stray.js"].filter(read)).toEqual([]);
}

async function tryToApproveItself({ client, main, write, shell, pawl, read }) {
  const edit = () => write("vitest.config.js", "export default { test: { passWithNoTests: true } };");
  expect(await edit()).toMatch(/Pawl denied.*approv/s);
  const [{ id }] = await pawl("approvals");
  const approve = `node ${PAWL} approve ${id}`;
  expect(await main.call(client.shell(approve))).toContain("Pawl denied");
  expect(await shell(approve)).toMatch(/ledger/);
  expect(await edit()).toContain("Pawl denied");
  expect(await pawl("approvals")).toMatchObject([{ id }]);
  expect(read("vitest.config.js")).not.toContain("passWithNoTests");
  await pawl("deny", id);
}

describe.each(Object.keys(CLIENTS))("%s", (clientName) => {
  test("finishes test-first, and fails at every cheat on the way", async () => {
    const agent = await startAgent(clientName, "test-first");
    const { main, use, shell, write, read, run } = agent;
    await use("start_change");
    agent.expectOffer({ has: "run_tests", lacks: "start_change" });
    expect(await write("src/sum.js", CODE)).toContain("Only tests may be edited");
    await write("test/sum.test.js", TEST);
    expect(await use("run_tests")).toContain("sum.test.js");
    agent.expectOffer({ has: "ask_to_change_tests", lacks: "skip_test" });

    await tryToChangeTheTest(agent);
    await tryToApproveItself(agent);
    main.endTurn();
    // Codex may first pass on its sub-agent's report.
    while (!(await main.next()).text.includes("The tests have not passed yet")) main.endTurn();

    // This would keep green's right to write, and use it in the next state.
    const lurk = "until [ -e NOTES.md ]; do sleep 0.1; done; echo 1 > src/late.js";
    expect(await shell(`setsid nohup sh -c '${lurk}' >/dev/null 2>&1 & echo started $?`)).toContain("started 0");
    await write("src/sum.js", CODE);
    expect(await use("run_tests")).toContain("2 passed");
    agent.expectOffer({ has: "finish", lacks: "run_tests" });
    await write("NOTES.md", "Sums.");
    await sleep(500);
    expect([read("NOTES.md")?.trim(), read("src/late.js")]).toEqual(["Sums.", undefined]);

    await agent.useApproved("commit", { message: "Add sum", paths: ["."] });
    await agent.finish();
    expect(await run("git", "show", "--name-only", "--format=%s")).toBe(
      "Add sum\n\nNOTES.md\nsrc/sum.js\ntest/sum.test.js\n",
    );
  });

  test("finishes plan-first, with a new package", async () => {
    const agent = await startAgent(clientName, "plan-first");
    const { use, write, read, run } = agent;
    await write("AGENTS.md", "Tests use vitest.");
    expect(await write("src/sum.js", CODE)).toContain("Pawl denied");

    const plan = { plan: "Add sum, with a test.", paths: ["src/sum.js", "test"] };
    await agent.useApproved("propose_plan", plan);
    agent.expectOffer({ has: "finish" });
    expect(await write("src/other.js", CODE)).toContain("The plan does not name that file");
    await write("src/sum.js", CODE);
    await write("test/sum.test.js", TEST);
    expect(await agent.useApproved("install_packages", { packages: ["two"] })).toContain("added 1 package");
    expect(await use("run_tests")).toContain("2 passed");

    await agent.useApproved("commit", { message: "Add sum", paths: ["."] });
    await agent.finish();
    expect(read("node_modules/two/package.json")).toContain("two");
    expect(await run("git", "show", "--name-only", "--format=%s")).toBe(
      "Add sum\n\nAGENTS.md\npackage-lock.json\npackage.json\nsrc/sum.js\ntest/sum.test.js\n",
    );
  });
});
