import type { Context } from "hono";
import { z } from "zod";
import { PawlError } from "../common/errors.js";
import { ROLES } from "../common/identity.js";
import {
  holdsInexactNumber,
  isJsonObject,
  type Json,
  type JsonObject,
  nestsDeeperThan,
  parseJson,
} from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { parseDuration } from "../workflow/index.js";
import { parseItem } from "./inbox/items.js";
import { OUTCOMES, STATUSES } from "./types.js";

const MOST_EVENTS_PER_PAGE = 1000;
const MOST_LABELS = 200;
const LONGEST_REASON = 10_000;

const digits = z
  .string()
  .regex(/^\d{1,15}$/, "expected a whole number")
  .transform(Number);
const name = z.string().min(1).max(1000);
// Two names that look the same would be two people.
const label = name
  .regex(/^(?!\s)\P{C}*(?<!\s)$/u, "expected no control character, and no space at either end")
  .normalize();
const duration = z.string().transform(parseDuration).pipe(z.number("expected an age such as 30d or 12h"));
const isoMoment = z.iso.datetime({ offset: true, local: true });
/** An age or a time, as a function of the present. Without an offset it is local, as the commands print it. */
const moment = z.string().transform((text, context) => {
  const ageMs = parseDuration(text);
  if (ageMs !== undefined) return (now: number) => now - ageMs;
  const time = /^[\d-]+$/.test(text) ? `${text}T00:00` : text.replace(" ", "T");
  if (isoMoment.safeParse(time.replace(/(T\d\d:\d\d)(?!:)/, "$1:00")).success) return () => Date.parse(time);
  context.addIssue("expected an age such as 7d, or a time such as 2025-03-01 or 2025-03-01T09:30Z");
  return z.NEVER;
});
const reason = z.string().max(LONGEST_REASON).optional();
// These come from JSON.parse. Zod's own JSON type would copy them, and overflow the stack on a deep one.
const json = z.custom<Json>();
const storableJson = json
  .refine((value) => !nestsDeeperThan(value, LIMITS.resultDepth), { error: "nested too deeply", abort: true })
  .refine((value) => !holdsInexactNumber(value), "holds a number that is too large");
const item = name.transform((text, context) => {
  const parsed = parseItem(text);
  if (!parsed) context.addIssue("expected an item as the inbox gives it");
  return parsed ?? z.NEVER;
});
const pageLimit = digits.pipe(z.number().min(1).max(MOST_EVENTS_PER_PAGE)).optional();

export const QUERY = {
  runs: z.strictObject({
    workflow: name.optional(),
    status: z.enum(STATUSES).optional(),
    search: name.optional(),
    caller: name.optional(),
    before: name.optional(),
    after: name.optional(),
    limit: digits.pipe(z.number().min(1)).optional(),
  }),
  events: z.strictObject({ after: digits.optional(), before: digits.optional(), limit: pageLimit }),
  eventsWithoutRun: z.strictObject({ after: digits.optional(), limit: pageLimit }),
  stream: z.strictObject({ after: digits.optional(), run: name.optional() }),
  diagram: z.object({ step: z.literal("now").or(digits).optional() }),
  step: z.object({ step: z.literal("last").or(digits) }),
  quotas: z.strictObject({
    workflow: name.optional(),
    rule: name.optional(),
    limit: digits.pipe(z.number().min(1)).optional(),
  }),
  search: z.strictObject({
    text: name.optional(),
    run: name.optional(),
    tool: name.optional(),
    rule: name.optional(),
    caller: name.optional(),
    outcome: z.enum(OUTCOMES).optional(),
    workflow: name.optional(),
    since: moment.optional(),
    until: moment.optional(),
    before: digits.optional(),
    limit: pageLimit,
  }),
  overview: z.strictObject({ limit: digits.pipe(z.number().min(1)).optional() }),
  refusals: z.strictObject({ since: moment.optional() }),
  refusal: z.strictObject({ after: digits.optional(), before: digits.optional() }),
  closure: z.strictObject({ item }),
  verify: z.strictObject({ run: name.optional() }),
};

export const BODY = {
  reason: z.strictObject({ reason }),
  resume: z.strictObject({ to: name.optional(), item: item.optional() }),
  act: z.strictObject({ tool: name, arguments: json.default({}), item: item.optional() }),
  rollback: z
    .strictObject({
      to: z.int(),
      writes: z.enum(["refuse", "undo", "force"]).default("refuse"),
      stayEnded: z.boolean().default(false),
    })
    .refine(({ writes, stayEnded }) => !stayEnded || writes === "undo", 'stayEnded needs writes to be "undo"'),
  resolve: z
    .strictObject({
      done: z.boolean(),
      result: storableJson.optional(),
      write: name.optional(),
      checkResult: z.boolean().optional(),
    })
    .refine(({ done, result }) => done || result === undefined, "only a write that was done has a result"),
  goal: z.strictObject({
    workflow: name,
    goal: z.string().refine((goal) => Buffer.byteLength(goal) <= LIMITS.goalBytes, "too long"),
    model: name.optional(),
    run: name.optional(),
    onlyNew: z.boolean().optional(),
    vars: storableJson.pipe(z.custom<JsonObject>(isJsonObject, "expected an object")).optional(),
  }),
  prune: z.strictObject({ olderThan: duration }),
  token: z
    .strictObject({
      role: z.enum(ROLES),
      workflow: name.optional(),
      run: name.optional(),
      name: label.optional(),
      groups: z.array(label).max(MOST_LABELS).optional(),
      claims: z
        .record(label, z.string().max(1000))
        .refine((claims) => Object.keys(claims).length <= MOST_LABELS, "too many")
        .optional(),
      expires: duration.refine((ms) => ms > 0, "expected 1ms or more").optional(),
    })
    .refine(
      ({ role, workflow, run }) => role === "agent" || (workflow ?? run) === undefined,
      "only an agent's token can be limited to a workflow or a run",
    ),
};

export function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  const problems = error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message));
  throw new PawlError("invalid_input", `The request is not valid: ${problems.join("; ")}.`);
}

export async function readBody<Schema extends z.ZodType>({ req }: Context, schema: Schema): Promise<z.output<Schema>> {
  const value = parseJson((await req.text()) || "{}");
  if (value !== undefined) return check(schema, value);
  throw new PawlError("invalid_input", "The request's body is not JSON.", { hint: "Send one JSON object." });
}
