import * as z from "zod";
import { bindings, condition, count, duration, requirement, text, use } from "./parts.js";
import { rule, selectorKeys, tools } from "./rule.js";
import type { Pruned } from "./shape.js";
import { sharedKeys, states } from "./state.js";

export const FORMAT_VERSION = 1;

const scalar = z.union([z.string(), z.number(), z.boolean()], "must be a text or a number");

const oauth = z.strictObject({
  grant: z
    .enum(["authorization_code", "client_credentials"])
    .optional()
    .describe("Default: authorization_code, by pawl login."),
  client_id: scalar.optional().describe("A client that was registered by hand. Default: Pawl registers itself."),
  client_secret: text.optional().describe("Its secret, best written as ${VAR}."),
  scopes: z.array(text).optional().describe("The scopes to ask for. Default: those that the server names."),
  issuer: text.optional().describe("The only authorization server to accept. Default: the one that the server names."),
});

const server = z.strictObject({
  type: z
    .enum(["stdio", "http", "streamable-http", "sse", "shell", "client"])
    .optional()
    .describe(
      "shell is Pawl's confined shell, and client a coding client's own tools. Default: http with a url, else stdio.",
    ),
  command: text.optional().describe("The program to start."),
  args: z.array(scalar).optional().describe("Its arguments."),
  env: z.record(z.string(), scalar).optional().describe("Its environment variables."),
  cwd: text.optional().describe("Its working folder. Default: the folder of this file."),
  url: text.optional().describe("The address of an HTTP server."),
  headers: z.record(z.string(), scalar).optional().describe("HTTP headers to send to it."),
  oauth: oauth.optional().describe("How to get its OAuth tokens."),
  roots: z.array(text).optional().describe("The folders that it is given when it asks for roots. Default: none."),
  instructions: z.boolean().optional().describe("Adds the server's own instructions to the briefing."),
  hide: z
    .array(text)
    .optional()
    .describe("For a shell: paths that the agent can't read, beside the usual credentials."),
  scratch: z.array(text).optional().describe("For a shell: folders that every command may write to, even a read."),
  unix_sockets: z.boolean().optional().describe("For a shell: lets commands use Unix sockets, as tsx needs to."),
  trust_errors: z
    .boolean()
    .optional()
    .describe("Take JSON-RPC errors -32000, -32001 and -32603 to mean that a write failed. Default: it is in doubt."),
});

const model = z.strictObject({
  provider: z.enum(["openai-compatible", "openai", "anthropic"]).describe("The API that the endpoint speaks."),
  model: text.describe("The endpoint's name for the model."),
  url: text.optional().describe("The base address of the API."),
  api_key: z.string().optional().describe("The key, best written as ${VAR}."),
});

const limits = z.strictObject({
  transitions: count.optional().describe("Transitions in one run. Default: 1000."),
  refusals_in_a_row: count.optional().describe("Refused calls in a row. Default: 50."),
  starts_per_hour: count.optional().describe("Runs that one caller may start in an hour."),
  idle: duration.optional().describe("A run that is unused this long is cancelled."),
  answer_within: duration.optional().describe("A slower call answers that it is still running. Default: 50s."),
});

const redact = z.strictObject({
  fields: z.array(text).optional().describe("Names of keys whose values are masked."),
  patterns: z.array(text).optional().describe("RE2 patterns whose matches are masked."),
});

const claim = z.strictObject({
  ...selectorKeys,
  if: condition.optional().describe("The claim is only about the calls for which this is true."),
  only_when: condition.optional().describe("This is true whenever one of them is sent."),
  only_in: z.array(text).min(1).optional().describe("One of these states is active whenever one of them is sent."),
  only_after: text.optional().describe("This tool has succeeded before one of them is sent."),
  not_since: tools.optional().describe("With only_after: none of these was sent in between."),
  at_most: z.int().min(0).optional().describe("At most this many of them succeed or remain in doubt."),
  approved: z.literal(true).optional().describe("A person approved each one."),
});

/** The shape of a workflow file. What its names and expressions mean is checked in `compile/`. */
export const file = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this schema."),
  pawl: z.literal(FORMAT_VERSION).describe("The version of the format."),
  name: text.describe("The workflow's name."),
  description: z.string().optional().describe("What the workflow is for. Clients get it as the server's instructions."),
  servers: z.record(z.string(), server).optional().describe("Upstream MCP servers, as in a client's mcpServers."),
  module: text.optional().describe("A TypeScript or JavaScript file that exports local tools and hooks."),
  models: z.record(z.string(), model).optional().describe("Models for minions, by name."),
  vars: bindings.optional().describe("Variables and their starting values. Each keeps its type; null takes any."),
  invariants: z.array(requirement).optional().describe("Rules that no change of the variables may break."),
  rules: z.array(rule).optional().describe("Rules for many tools at once, however they are reached."),
  limits: limits.optional().describe("Bounds on runs."),
  restart: z.boolean().optional().describe("Lets the model drop an active run and start another."),
  notify: use.optional().describe("A call that is made when a run starts to wait for a person."),
  redact: redact.optional().describe("What to mask in the ledger and logs, beside the built-in rules."),
  ...sharedKeys,
  states: states.optional().describe("The states, of which one is active."),
  prove: z.array(claim).optional().describe("Claims for pawl prove."),
});

export type WorkflowDefinition = z.input<typeof file>;

/** A file with its ill-shaped parts cut out. */
export type WrittenFile = Pruned<WorkflowDefinition>;
