import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { forClients } from "../../src/workflow/index.js";
import { inProject, sandbox } from "../support/sandbox.js";

const tree = { type: "object", properties: { n: { type: "number" }, more: { $ref: "#/$defs/tree" } } };

test("a client is listed plain schemas, and the gate still holds calls to the originals", async () => {
  const { workflow, connect, folder } = sandbox();
  const input = {
    type: "object",
    properties: { tree: { $ref: "#/$defs/tree" }, tags: { type: "array" } },
    oneOf: [{ required: ["tree"] }, { required: ["tags"] }],
    $defs: { tree },
  };
  const script = inProject("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const servers = { fs: { command: process.execPath, args: [script, folder] } };
  const states = { a: { allow: ["fs.list_allowed_directories"], tools: { plant: { input } } } };
  const agent = await connect(workflow({ servers, states }));

  const [plant, list] = await agent.tools();
  expect(JSON.stringify([plant, list])).not.toMatch(/\$ref|\$defs|\$schema|oneOf/);
  expect(plant.inputSchema.properties.tags).toEqual({ type: "array", items: {} });
  expect(list.outputSchema.properties).toHaveProperty("content");
  expect((await agent.call(list.name)).outcome).toBe("success");
  expect((await agent.call("plant", { tree: { more: { n: 1 } } })).outcome).toBe("success");
  expect((await agent.call("plant", { tree: { more: { n: "one" } } })).code).toBe("invalid_arguments");
  expect((await agent.call("plant", { tree: {}, tags: [] })).code).toBe("invalid_arguments");
});

test("a mended schema accepts whatever the original does", () => {
  const name = fc.constantFrom("n", "more");
  const { object } = fc.letrec((tie) => ({
    part: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom({ type: "number" }, { type: "array" }, { $ref: "#/$defs/tree" }),
      tie("object"),
    ),
    object: fc.record(
      {
        properties: fc.dictionary(name, tie("part")),
        required: fc.uniqueArray(name, { maxLength: 1 }),
        additionalProperties: fc.boolean(),
        oneOf: fc.array(tie("part"), { minLength: 1, maxLength: 2 }),
        not: tie("part"),
      },
      { requiredKeys: [] },
    ),
  }));
  const inner = [1, "x", [], {}, { n: "x" }, { more: { n: "x" } }];
  const values = [{}, ...inner.flatMap((n) => [{ n }, { more: n }, ...inner.map((more) => ({ n, more }))])];
  const ajv = new Ajv2020({ strict: false, validateSchema: false, meta: false, code: { optimize: false } });
  fc.assert(
    fc.property(object, (drawn) => {
      const inputSchema = JSON.parse(JSON.stringify({ ...drawn, $defs: { tree } }));
      const [before, after] = [inputSchema, forClients({ inputSchema }).inputSchema].map((one) => ajv.compile(one));
      expect(values.filter((value) => before(value) && !after(value))).toEqual([]);
    }),
    { seed: 9, numRuns: 80 },
  );
});
