import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, patchBetween } from "./patch.js";

// Few keys and leaves, so that two values often have parts in common.
const key = fc.constantFrom("a", "b", "0", "1", "01", "4294967295", "value", "length", "__proto__");
const long = "x".repeat(1100);
const leaf = fc.constantFrom(null, 0, 1, "x", long, `${long}😀`, `${long}😁`, `y${long}`);
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, leaf, fc.array(tie("value"), { maxLength: 3 }), tie("object")),
  object: fc
    .array(fc.tuple(key, fc.option(tie("value"), { nil: undefined })), { maxLength: 3 })
    .map(Object.fromEntries),
}));
const stored = (value) => JSON.parse(JSON.stringify(value));

test("a stored patch turns a stored value into the next, to the order of its keys", () => {
  const holds = fc.property(object, object, (before, after) => {
    const patch = patchBetween({ before }, { before: after });
    expect(JSON.stringify(applyPatch(stored({ before }), stored(patch)))).toBe(JSON.stringify({ before: after }));
  });
  fc.assert(holds, { seed: 1, numRuns: 5000 });
});

test("applying a patch reads no member that it leaves alone", () => {
  const wide = Object.defineProperty({ a: 0 }, "other", { enumerable: true, get: () => expect.unreachable() });
  expect(applyPatch({ wide }, { wide: { a: [1] } }).wide.a).toBe(1);
});

test("a patch holds only what changed", () => {
  const list = [{ n: 0 }, { n: 1 }, { n: 2 }];
  expect(patchBetween({ list, gone: 1 }, { list: [list[0], { n: 7 }], added: 2 })).toEqual({
    list: { 1: { n: [7] }, 2: [] },
    added: [2],
    gone: [],
  });
});

test.for([
  [{ list: [{ n: 1 }] }, { list: [{ n: 0 }, { n: 1 }] }, { list: [0, 0, [{ n: 0 }]] }],
  [{ text: long }, { text: `${long}y` }, { text: [1100, 0, "y"] }],
  [{ map: { 1: {}, 3: {} } }, { map: { 1: {}, 2: {}, 3: {} } }, { map: { 2: [{}] } }],
])("growth at any place is a small patch, case %#", ([before, after, patch]) => {
  expect(patchBetween(before, after)).toEqual(patch);
});
