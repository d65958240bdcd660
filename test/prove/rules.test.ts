import { expect, test } from "vitest";
import { sampleNames } from "../../src/analysis/prove/glob-samples.js";
import { compileGlob } from "../../src/workflow/compile/offer.js";
import { dice } from "../support/random-workflows.js";
import { proofOf, proved, violated } from "./proofs.js";

const TAINT = "{ name: taint, calls: s.read*, mark: m }";
const open = (rule, more = "allow: [s.*]") => `rules: [${TAINT}, { name: guard, ${rule} }]\n${more}`;
const ASK = "approval: { when: marks.m }";
const leavesApproved = { calls: "*.*", except: "s.read*", if: "marks.m", approved: true };

test("a claim with globs holds of every name that allow takes in", () => {
  proved(open(`except: s.read*, ${ASK}`), leavesApproved);
  violated(open(`except: [s.read*, "s.*_draft"], ${ASK}`), leavesApproved, "s._draft is sent");
  violated(open(`calls: "s.{send,pay}*", ${ASK}`), leavesApproved, "no person has approved it");
  violated(open(`except: s.read*, ${ASK}`), { ...leavesApproved, if: undefined });
  expect(proofOf(open(`calls: "s.[a-z]*", ${ASK}`), leavesApproved).reason).toContain("globs");
});

test("a tool may be a read, unless the claim or the file says otherwise", () => {
  violated(open(`effect: write, ${ASK}`), leavesApproved, "only reads");
  proved(open(`effect: write, ${ASK}`), { ...leavesApproved, effect: "write" });
});

test("a claim covers a look-up and a resource, which a narrower rule does not", () => {
  const lookUp = "tools: { go: { look_up: { page: { use: s.fetch } } } }";
  violated(open(`except: s.read*, ${ASK}`, lookUp), leavesApproved, "s.fetch is sent");
  const resources = 'resources: { s: ["**"] }';
  proved(open(`except: s.read*, ${ASK}`, resources), leavesApproved);
  violated(open(`effect: write, ${ASK}`, resources), leavesApproved, "s.resources/read is sent");
});

test("another run may set a mark at any time", () => {
  const checked = `rules: [${TAINT}]
initial: a
states:
  a: { tools: { go: { when: "!marks.m", goto: b } } }
  b: { tools: { pay: { use: s.pay, effect: write } }, NEXT }
  c: {}`;
  violated(checked.replace("NEXT", ""), { only_when: "!marks.m" }, "another run of the conversation");
  proved(checked.replace("NEXT", "next: [{ when: marks.m, goto: c }]"), { only_when: "!marks.m" });
});

test("a minion's own mark is followed, though the run's would have stopped it", () => {
  const reading = `rules: [${TAINT}]
initial: a
states:
  a:
    minion: {}
    instructions: Read.
    tools: { read: { use: s.read }, pay: { use: s.pay } }
    output: { type: object, properties: { ok: { type: boolean } } }
    next: b
  b: {}`;
  violated(reading, { only_when: "!marks.m" }, "sets the mark m");
});

test("if limits what at_most counts", () => {
  const tools = `rules: [${TAINT}]
tools:
  early: { use: s.pay, effect: write, when: "!marks.m" }
  late: { use: s.pay, effect: write, max_calls: 1 }`;
  proved(tools, { if: "marks.m", at_most: 1 });
  violated(tools, { if: "!marks.m", at_most: 1 });
});

test("a step that needs two approvals is followed past both", () => {
  const steps = `rules: [{ name: a, approval: { by: user } }, { name: b, approval: {} }]
initial: a
states: { a: { steps: [{ use: s.pay }] } }`;
  proved(steps, { approved: true });
  violated(steps, { at_most: 0 });
});

test("the samples of some globs match them in every way that a name can", () => {
  const { below, pick } = dice(1);
  const text = (parts, most) => Array.from({ length: 1 + below(most) }, () => pick(parts)).join("");
  for (let round = 0; round < 100; round++) {
    const globs = Array.from({ length: 3 }, () => text(["a", "b", "_", "*", "?", "{a,bb}"], 4));
    const matchers = globs.map(compileGlob);
    const way = (name) => matchers.map((matches) => matches(name)).join();
    const sampled = new Set(sampleNames(globs).map(way));
    const names = Array.from({ length: 100 }, () => text(["a", "b", "_", "c"], 6));
    expect([globs, names.filter((name) => !sampled.has(way(name)))]).toEqual([globs, []]);
  }
});
