import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { PAWL } from "../support/sandbox.js";
import { scripted } from "../support/scripted.js";

/** Thirty definitions, each of which uses the next twice. */
function doubling(twice) {
  const levels = Array.from({ length: 30 }, (_, level) => [`d${level}`, twice({ $ref: `#/$defs/d${level + 1}` })]);
  return {
    $ref: "#/$defs/d0",
    $defs: { ...Object.fromEntries(levels), d30: { properties: { x: { type: "string" } } } },
  };
}
const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, { properties: { x: { type: "string" } } });
const withOdd = (odd, more) => ({ type: "object", properties: { n: { type: "number" }, odd }, ...more });

/** Each takes `{n: 1, odd: "2030-01-01T09:00:00"}`. The flag says whether `check` has something to report. */
const ODD = {
  boolean: [withOdd(true), false],
  php: [withOdd({ properties: [] }), false],
  draft4: [withOdd({ minimum: 0, exclusiveMinimum: true, id: "x", nullable: true }), false],
  format: [withOdd({ oneOf: [{ format: "date" }, { format: "date-time" }] }), false],
  formats: [
    withOdd({ oneOf: [{ $ref: "#/$defs/a" }, { type: "string" }] }, { $defs: { a: { format: "date" } } }),
    false,
  ],
  defaulted: [
    withOdd(true, { properties: { n: { type: "number" }, odd: true, scale: { default: 1 } }, required: ["scale"] }),
    false,
  ],
  escape: [withOdd({ pattern: "^[\\w\\-\\:]+$" }), false],
  draft3: [withOdd({ required: true }, { required: "n" }), true],
  type: [withOdd({ type: "datetime", enum: [] }), true],
  pattern: [withOdd({ not: { pattern: "(?<" } }), true],
  remote: [withOdd({ $ref: "other.json#/a" }), true],
  dangling: [withOdd({ $ref: "#/$defs/none" }), true],
};
const COSTLY = {
  all: doubling((next) => ({ allOf: [next, next] })),
  any: doubling((next) => ({ anyOf: [next, next] })),
  fields: doubling((next) => ({ properties: { a: next, b: next } })),
  choices: nest(40, (inner) => ({ anyOf: [inner, { required: ["y"] }] })),
  deep: nest(1000, (inner) => ({ properties: { a: inner } })),
};
const annotations = { readOnlyHint: true, title: 5, destructiveHint: "no", openWorldHint: null };
const schemas = [...Object.entries(ODD).map(([name, [schema]]) => [name, schema]), ...Object.entries(COSTLY)];
const listed = [
  ...schemas.map(([name, schema]) => ({ name, inputSchema: schema, outputSchema: schema, annotations })),
  { name: "list", inputSchema: { type: "array", required: [1] }, outputSchema: { type: "array" }, annotations },
];
const names = listed.map(({ name }) => name);

test("an odd tool costs no other, and is checked as far as it can be", async () => {
  const { connect, file } = scripted(listed, { allow: ["up.*"] });
  const agent = await connect(file);
  const call = (name, args) => agent.call(name, args);
  for (const name of Object.keys(ODD)) {
    expect.soft((await call(name, { n: 1, odd: "2030-01-01T09:00:00" })).outcome, name).toBe("success");
    expect.soft((await call(name, { n: "one" })).text, name).toContain("n must be a number");
    expect.soft((await call(name, { other: 1 })).text, name).toContain('it has no argument "other"');
  }
  expect((await call("all", { x: "a" })).text).toContain("takes too long to check");
  expect((await call("any", { x: 1 })).code).toBe("invalid_arguments");
  expect((await call("fields", { a: { b: {} } })).outcome).toBe("success");
  expect(await agent.names()).toEqual([...names, "pawl_status"]);
});

test("the second generation of the SDK takes the list too", async () => {
  const { file, env } = scripted(listed, { allow: ["up.*"] });
  const client = new Client({ name: "second", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [PAWL, "serve", file], env }));
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(expect.arrayContaining(names));
});

test("check names each schema that is left in part to its server", async () => {
  const { json, file } = scripted(listed.slice(0, -1), { allow: ["up.*"] });
  const warnings = (await json("check", file)).filter(({ code }) => code === "unchecked_schema");
  const named = warnings.map(({ message }) => /schema of (\w+)/.exec(message)[1]);
  expect(named).toEqual(Object.keys(ODD).filter((name) => ODD[name][1]));
});

test("a $ref to a bound property still holds, and does not give the property away", async () => {
  const from = { type: "object", properties: { id: { type: "string" } } };
  const properties = { from, to: { $ref: "#/properties/from" }, id: { $ref: "#/properties/from/properties/id" } };
  const inputSchema = { properties, required: ["from", "to"] };
  const { connect, file } = scripted([{ name: "move", inputSchema }], {
    tools: { move: { use: "up.move", with: { from: { id: "mine" } } } },
  });
  const agent = await connect(file);
  const [move] = await agent.tools();
  expect(move.inputSchema.properties).toEqual({ to: from, id: { type: "string" } });
  expect((await agent.call("move", { to: { id: "a" }, id: "b" })).outcome).toBe("success");
  expect((await agent.call("move", { to: { id: 1 } })).text).toContain("to.id must be a string");
  expect((await agent.call("pawl_status")).text).not.toContain("from");
});
