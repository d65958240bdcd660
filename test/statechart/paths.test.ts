import { expect, test } from "vitest";
import { served } from "../support/in-process.js";

const SECRET = 'within(args.path, "/p/secret")';
const LETS = {
  inside: `\${{ ${SECRET} }}`,
  outside: "${{ !inside }}",
  facts: { inside: "${{ inside }}" },
};
const UNTOLD = ["secret/b", "/p/secret/..\\c", "/p/SECRET/b"];

/** Ways to say that a path is outside the secret folder. */
const OUTSIDE = [
  `!${SECRET}`,
  `${SECRET} == false`,
  `${SECRET} ? false : true`,
  `!(${SECRET} && true)`,
  `string(${SECRET}) != "true"`,
  `cel.bind(x, ${SECRET}, !x)`,
  '["/p/secret"].all(folder, !args.path.within(folder))',
  '!["/p/secret"].exists(folder, within(args.path, folder))',
  'size([args.path].filter(path, within(path, "/p/secret"))) == 0',
  "!inside",
  "outside",
  "!facts.inside",
];

const withTools = (tools, more = {}) => served({ ...more, states: { here: { tools }, there: {} } });
const forEachWay = (make) =>
  Object.fromEntries(OUTSIDE.map((way, index) => [`t${index}`, { use: "local.write", let: LETS, ...make(way) }]));

async function codesFor(agent, index) {
  const codes = [];
  for (const path of ["/p/open", "/p/secret/b", ...UNTOLD]) {
    const { code, outcome } = await agent.call(`t${index}`, { path });
    codes.push(code ?? outcome);
  }
  return codes;
}

test("a requirement refuses a path that within can't place, however it is written", async () => {
  const agent = await withTools(forEachWay((that) => ({ require: [{ that, else: "Not there." }] })));
  for (const [index, way] of OUTSIDE.entries()) {
    expect(await codesFor(agent, index), way).toEqual(["success", ...Array(4).fill("requirement_failed")]);
  }
});

test.each([
  ["inside", (way) => `!(${way})`, ["success", "approval_pending"]],
  ["outside", (way) => way, ["approval_pending", "success"]],
])("an approval for what is %s is asked for such a path", async (_, when, plain) => {
  const agent = await withTools({
    ...forEachWay((way) => ({ approval: { when: when(way), wait: "0s" } })),
    reenter: { goto: "here" },
  });
  for (const [index, way] of OUTSIDE.entries()) {
    expect(await codesFor(agent, index), way).toEqual([...plain, ...Array(3).fill("approval_pending")]);
    await agent.call("reenter");
  }
  expect(await agent.call("t0", { path: 7 })).toMatchObject({ code: "requirement_failed" });
});

test("a guard that something else settles is not held up, and set and goto take the same let as false", async () => {
  const tool = {
    use: "local.write",
    let: LETS,
    require: [{ that: "outside || args.force", else: "No." }],
    approval: { when: "inside && !args.force" },
    show: "${{ [inside, outside] }}",
    goto: [{ when: "outside", goto: "there" }],
  };
  const agent = await withTools({ tool });
  expect((await agent.call("tool", { path: "b", force: true })).text).toContain("[false,true]");
  expect((await agent.status()).text).toContain("there");
});

test("a tool's when hides it, and an invariant breaks", async () => {
  const outside = (name) => `!within(vars.${name}, "/p/secret")`;
  const agent = await withTools(
    {
      hidden: { when: outside("relative") },
      shown: { when: outside("path") },
      move: { set: { path: "secret/b" } },
    },
    { vars: { path: "/p/open", relative: "secret/b" }, invariants: [{ that: outside("path"), else: "No." }] },
  );
  expect(await agent.names()).toEqual(["shown", "move", "pawl_status"]);
  expect(await agent.call("move")).toMatchObject({ code: "state_failed" });
});

test.each([
  ["within", "done"],
  ["!within", "failed"],
])("a step under %s is not sent for such a path, and the run is %s", async (sign, state) => {
  const steps = [{ when: `${sign}("secret/b", "/p/secret")`, use: "local.write" }];
  const agent = await served({ states: { here: { steps, next: "done", on_error: "failed" }, done: {}, failed: {} } });
  expect(await agent.status()).toMatchObject({ state: [state] });
  expect(agent.sent).toEqual([]);
});
