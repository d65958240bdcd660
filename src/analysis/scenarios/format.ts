import * as z from "zod";
import { text, value, bindings as values } from "../../workflow/format/parts.js";
import { parseDuration } from "../../workflow/index.js";
import { writtenCaller } from "../written-caller.js";

const texts = z.union([text, z.array(text).min(1)], "must be a text, or a list of texts");
const textOrTrue = z.union([z.literal(true), text], "must be true or a text");
const A_DURATION = "must be a duration, such as 30s, 10m, 2h or 7d";
const duration = z.string(A_DURATION).refine((written) => parseDuration(written) !== undefined, A_DURATION);
const A_TIME = "must be a time, such as 2030-01-31T09:00:00Z";
const time = z.string(A_TIME).refine((written) => z.iso.datetime({ offset: true }).safeParse(written).success, A_TIME);

/** The ways in which a tool can answer. */
const ending = {
  result: value.optional(),
  error: value.optional(),
  fault: z.enum(["timeout", "unavailable"]).optional(),
};

const answer = z.strictObject({ arguments: values.optional(), ...ending });
const answers = z.record(
  z.string(),
  z.union([answer, z.array(answer).min(1)], "must be a mapping with result, error or fault, or a list of them"),
);

const sentCall = z.union(
  [text, z.strictObject({ use: text, arguments: values.optional() })],
  "must be server.tool, or a mapping with use and arguments",
);

const expectation = z.strictObject({
  outcome: z.enum(["success", "failure", "running", "refused"]).optional(),
  code: text.optional(),
  says: texts.optional(),
  state: texts.optional(),
  status: z.enum(["active", "waiting", "frozen", "in_doubt", "succeeded", "failed", "cancelled"]).optional(),
  offer: z.array(text).optional(),
  offered: texts.optional(),
  not_offered: texts.optional(),
  instructions: texts.optional(),
  vars: values.optional(),
  marks: z.array(text).optional(),
  sent: z.array(sentCall).optional(),
});

const step = z.strictObject({
  call: text.optional(),
  act: text.optional(),
  minion: text.optional(),
  minion_ends: z.enum(["done", "failed"]).optional(),
  approve: textOrTrue.optional(),
  deny: textOrTrue.optional(),
  as: writtenCaller.optional(),
  caller: writtenCaller.omit({ id: true }).optional(),
  mark: texts.optional(),
  unmark: z.literal(true).optional(),
  wait: duration.optional(),
  freeze: z.literal(true).optional(),
  resume: textOrTrue.optional(),
  cancel: z.literal(true).optional(),
  resolve: z.enum(["done", "not_done"]).optional(),
  item: value.optional(),
  arguments: values.optional(),
  ...ending,
  answers: answers.optional(),
  expect: expectation.optional(),
});

const spend = z.strictObject({
  rule: text,
  per: z.union([z.string(), z.number()], "must be a text or a number").optional(),
  amount: z.number().min(0),
  ago: duration.optional(),
});

const scenario = z.strictObject({
  name: text,
  goal: z.string().optional(),
  vars: values.optional(),
  marks: z.array(text).optional(),
  now: time.optional(),
  spent: z.array(spend).optional(),
  caller: writtenCaller.optional(),
  answers: answers.optional(),
  steps: z.array(step).min(1),
});

export const scenarioFile = z.strictObject({
  tools: z.record(z.string(), z.enum(["read", "write"])).optional(),
  answers: answers.optional(),
  scenarios: z.array(scenario).min(1),
});

export const ACTIONS = [
  "call",
  "act",
  "minion",
  "minion_ends",
  "approve",
  "deny",
  "caller",
  "mark",
  "unmark",
  "wait",
  "freeze",
  "resume",
  "cancel",
  "resolve",
] as const;
export const ENDINGS = ["result", "error", "fault"] as const;

export type ScenarioFile = z.infer<typeof scenarioFile>;
export type Scenario = z.infer<typeof scenario>;
export type Step = z.infer<typeof step>;
export type Expectation = z.infer<typeof expectation>;
export type Answers = z.infer<typeof answers>;
export type CannedAnswer = z.infer<typeof answer>;

/** The tool that a step calls, whoever calls it. */
export function toolOf({ call, act, minion }: Step): string | undefined {
  return call ?? act ?? minion;
}

export function listOf<Element>(written: Element | Element[] | undefined): Element[] {
  if (written === undefined) return [];
  return Array.isArray(written) ? written : [written];
}
