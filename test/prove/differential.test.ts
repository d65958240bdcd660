import fc from "fast-check";
import { expect, test } from "vitest";
import { prove } from "../../src/analysis/prove/index.js";
import { randomWorkflows } from "../support/random-workflows.js";
import { breaks } from "./oracle.js";
import { driveRandomly } from "./random-runs.js";

const IS_LONG = process.env.PROVE_WORKFLOWS !== undefined;
/** Of each shape. */
const WORKFLOWS = Number(process.env.PROVE_WORKFLOWS ?? 5);
const SEED = Number(process.env.PROVE_SEED ?? 5);
const STEPS = Number(process.env.PROVE_STEPS ?? 400);
/** Each move is played with and without the mark, and a situation can have it or not. */
const STEPS_PER_MARK = 4;
const RUNS = IS_LONG ? 30 : 10;
const SHAPES = ["flat", "nested", "regions", "minion", ...(IS_LONG ? ["mixed"] : [])];
const WITH_RULES = IS_LONG ? SHAPES : ["flat", "minion"];
const CASES = [...SHAPES.map((shape) => [shape, false]), ...WITH_RULES.map((shape) => [shape, true])];

/** A proof about a tool that no run reaches would be put to no test. */
function driven(shape, hasRules) {
  return randomWorkflows(shape, { hasRules })
    .map((workflow) => ({
      workflow,
      histories: Array.from({ length: RUNS }, (_, seed) => driveRandomly(workflow, seed)),
    }))
    .filter(({ histories }) => histories.flat().some(({ sent }) => sent?.use === "s.pay"));
}

test.each(CASES)(
  "no random run breaks a claim that was proved: %s, rules: %s",
  { timeout: WORKFLOWS * 20_000 },
  (shape, hasRules) => {
    const tally = { proved: 0, violated: 0, unknown: 0, violatedAndSeen: 0 };
    for (const { workflow, histories } of fc.sample(driven(shape, hasRules), { seed: SEED, numRuns: WORKFLOWS })) {
      for (const [index, { claim, verdict }] of prove(workflow, {
        steps: hasRules ? STEPS * STEPS_PER_MARK : STEPS,
        timeoutMs: Infinity,
      }).entries()) {
        const isBroken = histories.some((history) => breaks(workflow.claims[index], history, workflow));
        expect(verdict === "proved" && isBroken, JSON.stringify({ claim, workflow: workflow.definition })).toBe(false);
        tally[verdict]++;
        tally.violatedAndSeen += Number(verdict === "violated" && isBroken);
      }
    }
    if (IS_LONG) console.log(shape, hasRules, tally);

    // The check above is idle unless many claims are proved, and random runs do find what can be broken.
    const claims = tally.proved + tally.violated + tally.unknown;
    expect(tally.proved).toBeGreaterThan(claims * 0.15);
    expect(tally.violated).toBeGreaterThanOrEqual(claims * 0.15);
    expect(tally.violatedAndSeen).toBeGreaterThan(tally.violated * 0.6);
  },
);
