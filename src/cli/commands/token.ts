import { isDeepStrictEqual } from "node:util";
import { type Command, InvalidArgumentError, Option } from "commander";
import { ROLES } from "../../common/identity.js";
import { printable } from "../../common/printable.js";
import type { TokenRequest, TokenSummary } from "../../operator/client.js";
import { localTime } from "../../terminal/style.js";
import { formatDuration } from "../../workflow/duration.js";
import { addCommand, addGroup, type CommonOptions, collect } from "../command.js";
import { withOperator } from "../operating/with-operator.js";
import { notEmpty, positiveDurationMs } from "../option-values.js";
import { print, printJson, printTable } from "../output.js";

interface CreateOptions extends CommonOptions, Pick<TokenRequest, "role" | "workflow" | "run" | "name"> {
  readonly group?: string[];
  readonly claim?: Record<string, string>;
  readonly expires?: number;
}

export function register(program: Command): void {
  const example = "pawl token create --role agent --workflow pronto";
  const token = addGroup(program, "token", { summary: "create, list and revoke the daemon's bearer tokens", example });
  addCommand(token, "create", { summary: "make a token, and print it this once", example })
    .addOption(
      new Option("--role <role>", "an agent may use /mcp/; an approver, decide approvals; an operator, do everything")
        .choices(ROLES)
        .makeOptionMandatory(),
    )
    .option("--workflow <name>", "limit an agent to this workflow")
    .option("--run <name>", "pin an agent to the run of this name")
    .option("--name <name>", "the person whom it stands for, and caller.name; tokens may share one", notEmpty)
    .option("--group <name>", "a group for caller.groups and an approval's from; may be repeated", collect)
    .option("--claim <name=value>", "a text for caller.claims; may be repeated", collectClaim)
    .option("--expires <duration>", "how long it lasts, such as 12h or 90d (default: for ever)", positiveDurationMs)
    .action(create);
  addCommand(token, "list", { summary: "list the tokens by id", example: "pawl token list" }).action(list);
  addCommand(token, "revoke <id>", {
    summary: "delete a token",
    arguments: { id: "the token's id, from `pawl token list`" },
    example: "pawl token revoke t3f9a1c07be42",
  }).action(revoke);
}

function collectClaim(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Give NAME=VALUE, such as customer=c-42.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`The claim ${name} was given already.`);
  return { ...earlier, [name]: value };
}

function create(options: CreateOptions): Promise<void> {
  const { role, workflow, run, name, group: groups, claim: claims } = options;
  const expires = options.expires === undefined ? undefined : formatDuration(options.expires);
  return withOperator({ ...options, create: true }, async (client) => {
    const request = { role, workflow, run, name, groups, claims, expires };
    const sharers = run === undefined ? [] : (await client.tokens()).filter((other) => sharesRun(other, request));
    const { id, token } = await client.createToken(request);
    if (sharers.length) {
      console.error(
        `Warning: this run is also that of ${sharers.map((other) => other.id).join(", ")}, with another name or other ` +
          "claims. All will act as whoever starts it. If they are different customers, revoke this token and choose another --run.",
      );
    }
    if (options.json) return printJson({ id, token });
    // Stdout has the token alone, for `TOKEN=$(pawl token create …)`.
    print(token);
    console.error(`Its id is ${id}. Only a hash is kept, so this token can't be shown again.`);
  });
}

/** Whether the tokens of two different callers are pinned to one run. */
function sharesRun(other: TokenSummary, { run, workflow, name, claims = {} }: TokenRequest): boolean {
  const mayMeet = other.run === run && (!other.workflow || !workflow || other.workflow === workflow);
  return mayMeet && (other.name !== name || !isDeepStrictEqual(other.claims ?? {}, claims));
}

function list(options: CommonOptions): Promise<void> {
  const tell = options.json ? printJson : printTokens;
  return withOperator({ ...options, ifMissing: () => tell([]) }, async (client) => tell(await client.tokens()));
}

function printTokens(tokens: readonly TokenSummary[]): void {
  const rows = tokens.map(({ id, role, workflow, run, createdAt, expiresAt, name, groups }) => {
    const cells = [
      id,
      role,
      workflow,
      run,
      localTime(createdAt),
      expiresAt && localTime(expiresAt),
      name,
      groups?.join(),
    ];
    return cells.map((cell) => printable(cell || "-"));
  });
  if (rows.length) printTable(rows, ["ID", "ROLE", "WORKFLOW", "RUN", "CREATED", "EXPIRES", "NAME", "GROUPS"]);
  else print("No tokens.");
}

function revoke(id: string, options: CommonOptions): Promise<void> {
  return withOperator(options, async (client) => {
    const revoked = await client.revokeToken(id);
    if (options.json) printJson(revoked);
    else print(`Revoked ${printable(id)}.`);
  });
}
